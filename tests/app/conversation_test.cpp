#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "followed.hpp"
#include "wire/messages.hpp"

namespace pgconc::app {
namespace {

using namespace std::string_literals;
using namespace wire::written;
using testing::ElementsAre;

std::string query(const std::string& sql) {
  return message('Q', sql + '\0');
}

std::string parse(const std::string& name, const std::string& sql, std::uint32_t type = 0) {
  return message('P', name + '\0' + sql + '\0' + big_endian(1, 2) + big_endian(type, 4));
}

std::string bind_to(const std::string& portal, const std::string& statement,
                    const Strings& values = {}, bool is_binary = false) {
  const std::string formats = big_endian(1, 2) + big_endian(is_binary ? 1 : 0, 2);
  return message('B', portal + '\0' + statement + '\0' + formats + row(values).substr(5) + formats);
}

std::string execute(const std::string& portal = "") {
  return message('E', portal + std::string(5, '\0'));
}

std::string run(const std::string& sql, const Strings& values = {}) {
  return parse("", sql) + bind_to("", "", values) + message('D', "P\0"s) + execute();
}

std::string typed_column(const std::string& name, std::uint32_t type) {
  return message('T', big_endian(1, 2) + name + std::string(7, '\0') + big_endian(type, 4) +
                          std::string(8, '\0'));
}

std::string done(const std::string& tag) {
  return message('C', tag + '\0');
}

std::string error(const std::string& sqlstate) {
  return message('E', "VERROR\0C"s + sqlstate + "\0Mno\0\0"s);
}

const std::string sync = message('S');
const std::string ready = message('Z', "I");
const std::string bound = message('1') + message('2');
const std::string no_rows = bound + message('n');
const std::string copy_in = message('G', "\0\0\0"s);
const std::string copy_data = message('d', "1\n") + message('c');

struct Dialogue {
  std::string name;
  Strings turns;  ///< the client's first
  Strings transcript;
};

const std::vector<Dialogue> dialogues = {
    {"a query of several statements",
     {query("a; b"), columns({"n"}) + row({"1"}) + row({"NULL"}) + done("SELECT 2") +
                         message('A', "note") + error("23505") + ready},
     {"a; b -> [n] (1) (NULL) SELECT 2 23505"}},
    {"a query with rows",
     {query("a"), columns({"n", "m"}) + row({"1", ""}) + done("SELECT 1") + ready},
     {"a -> [n] [m] (1,) SELECT 1"}},
    {"an error in a pipeline skips the rest, up to its Sync",
     {run("a", {"1", "NULL"}) + run("b") + run("c") + sync + run("d") + sync,
      no_rows + done("UPDATE 1") + no_rows + error("40001") + ready + no_rows + done("DELETE 0") +
          ready},
     {"a (1,NULL) -> UPDATE 1", "b -> 40001", "c ->", "d -> DELETE 0"}},
    {"what comes between an error and a Sync is never run",
     {run("a") + message('H'), error("42601"), run("b") + sync + run("c") + sync,
      ready + no_rows + done("BEGIN") + ready},
     {"a -> 42601", "c -> BEGIN"}},
    {"a query in a failed pipeline is skipped too",
     {run("a") + query("b") + sync + query("c"), error("42601") + ready + done("SET") + ready},
     {"a -> 42601", "b ->", "c -> SET"}},
    {"a commit that fails at the Sync",
     {run("a") + run("b") + sync,
      no_rows + done("INSERT 0 1") + no_rows + done("UPDATE 1") + error("40001") + ready},
     {"a -> INSERT 0 1", "b -> UPDATE 1 40001"}},
    {"a failed Parse is no fault of the statement before",
     {run("a") + sync + parse("s", "b") + sync,
      no_rows + done("BEGIN") + ready + error("42601") + ready},
     {"a -> BEGIN"}},
    {"COPY in a query, with another right behind it",
     {query("in") + copy_data + query("out"), copy_in + done("COPY 1") + ready +
                                                  message('H', "\0\0\0"s) + copy_data +
                                                  done("COPY 1") + ready},
     {"in -> COPY 1", "out -> COPY 1"}},
    {"COPY in an Execute, whose first Sync gets no answer",
     {run("in") + sync, no_rows + copy_in, copy_data + sync + run("a") + sync,
      done("COPY 1") + ready + no_rows + done("COMMIT") + ready},
     {"in -> COPY 1", "a -> COMMIT"}},
    {"COPY whose data is sent before the server asks",
     {run("in") + sync + copy_data + sync + run("a") + sync,
      no_rows + copy_in + done("COPY 1") + ready + no_rows + done("COMMIT") + ready},
     {"in -> COPY 1", "a -> COMMIT"}},
    {"COPY that the server refuses midway",
     {run("in") + sync, no_rows + copy_in, message('d', "x\n"), error("22P02"), message('c') + sync,
      ready},
     {"in -> 22P02"}},
    {"a named statement, described once, with binary values",
     {parse("s", "a") + message('D', "Ss\0"s) + sync,
      message('1') + message('t', big_endian(2, 2) + big_endian(20, 4) + big_endian(1700, 4)) +
          typed_column("ok", 16) + ready,
      bind_to("", "s", {big_endian(SIZE_MAX - 1, 8), "\1\2"}, true) + execute() + sync,
      message('2') + row({"\1"}) + done("SELECT 1") + ready},
     {"a (-2,\\x0102) -> [ok] (t) SELECT 1"}},
    {"a portal that is read in parts",
     {parse("", "a") + bind_to("p", "") + message('D', "Pp\0"s) + execute("p") + sync,
      bound + columns({"n"}) + row({"1"}) + message('s') + message('Z', "T"),
      run("b") + execute("p") + sync,
      no_rows + done("UPDATE 1") + row({"2"}) + done("SELECT 1") + ready},
     {"a -> [n] (1) ", "b -> UPDATE 1", "a -> [n] (2) SELECT 1"}},
    {"values that are too long to keep",
     {run("a", {std::string(199, 'x') + "é"}) + sync,
      bound + columns({"n"}) + row({std::string(300, 'y')}) + done("SELECT 1") + ready},
     {"a (" + std::string(199, 'x') + ") -> [n] (" + std::string(200, 'y') + ") SELECT 1"}},
};

void play(const Dialogue& dialogue, Followed& followed) {
  for (std::size_t i = 0; i < dialogue.turns.size(); ++i)
    i % 2 == 0 ? followed.from_client(dialogue.turns[i]) : followed.from_server(dialogue.turns[i]);
}

TEST(Conversation, PairsEachStatementWithItsReply) {
  for (const Dialogue& dialogue : dialogues) {
    SCOPED_TRACE(dialogue.name);
    Followed followed;
    play(dialogue, followed);
    EXPECT_EQ(followed.transcript(), dialogue.transcript);
    EXPECT_FALSE(followed.conversation.is_busy());
    EXPECT_FALSE(followed.conversation.in_transaction());
  }
}

RC_GTEST_PROP(Conversation, IsTheSameWhereverTheBytesAreCut, ()) {
  Followed followed([] { return *rc::gen::inRange<std::size_t>(1, 60); });
  Strings expected;
  for (int left = 3; left > 0; --left) {
    const Dialogue& dialogue = dialogues[*rc::gen::resize(
        rc::kNominalSize, rc::gen::inRange<std::size_t>(0, dialogues.size()))];
    play(dialogue, followed);
    expected.insert(expected.end(), dialogue.transcript.begin(), dialogue.transcript.end());
  }
  RC_ASSERT(followed.transcript() == expected);
  RC_ASSERT(!followed.conversation.is_busy());
}

TEST(Conversation, IsBusyUntilTheServerIsReady) {
  Followed followed;
  followed.from_client(run("BEGIN") + sync);
  followed.from_server(no_rows + done("BEGIN"));
  EXPECT_TRUE(followed.conversation.is_busy());
  followed.from_server(message('Z', "T"));
  EXPECT_FALSE(followed.conversation.is_busy());
  EXPECT_TRUE(followed.conversation.in_transaction());
}

TEST(Conversation, CountsTheRowsThatItDoesNotKeep) {
  Followed followed;
  followed.from_client(query("a"));
  for (int i = 0; i < 1000; ++i) followed.from_server(row({"1"}));
  EXPECT_EQ(followed.executions.at(0)->reply.row_count, 1000);
  EXPECT_EQ(followed.executions.at(0)->reply.rows.size(), 20U);
}

TEST(Scanner, CallsAnUnknownTypeOrAnImpossibleLengthGarbage) {
  for (const std::string& bytes :
       {message('?'), "Q" + big_endian(3, 4), "Q" + big_endian(UINT32_MAX, 4)}) {
    Followed followed;
    followed.from_client(query("a") + bytes + query("b"));
    EXPECT_THAT(followed.transcript(), ElementsAre("a ->", "garbage"));
  }
}

}  // namespace
}  // namespace pgconc::app
