// The direct transport's reading of a server's bytes, however they are cut and whatever they hold.

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "replayed_server.hpp"
#include "wire/messages.hpp"

namespace pgconc::engine {
namespace {

using namespace std::string_literals;
using namespace wire::written;
using Asking = ReplayedServer::Asking;
using Reading = ReplayedServer::Reading;

std::string complete(const std::string& tag) {
  return message('C', tag + '\0');
}

std::string ready(const char* status = "I") {
  return message('Z', status);
}

std::string conflict() {
  return message('E', "SERROR\0C40001\0Mno\0Dwhy\0Wwhere\0Fpredicate.c\0\0"s);
}

std::string two_rows() {
  return columns({"a", "b"}) + row({"1", "NULL"}) + row({"", "two"}) + complete("SELECT 2");
}

struct Replay {
  Asking asking;
  Reading reading;
  std::string bytes;
  std::string transcript;
};

std::vector<Replay> sound_replays() {
  const std::string unasked = message('A', "\0\0\0\1news\0\0"s) + message('S', "a\0b\0"s) +
                              message('N', "VWARNING\0Fsyncrep.c\0\0"s);
  const std::string wide(3000, 'x');
  return {
      {Asking::query, Reading::every_row, two_rows() + ready(),
       "2 rows a=1 b=NULL a= b=two; ok SELECT 2; idle"},
      {Asking::execution, Reading::last_row, message('2') + two_rows() + ready("T"),
       "2 rows a= b=two; ok SELECT 2; in block"},
      {Asking::query, Reading::nothing, two_rows() + complete("BEGIN") + ready("T"),
       "ok SELECT 2; ok BEGIN; in block"},
      {Asking::query, Reading::last_row, two_rows() + message('I') + ready(),
       "2 rows a= b=two; ok SELECT 2; 0 rows; ok ; idle"},
      {Asking::query, Reading::last_row, columns({"a"}) + row({wide}) + complete("") + ready(),
       "1 rows a=" + wide + "; ok ; idle"},
      {Asking::execution, Reading::nothing,
       unasked + message('n') + complete("COMMIT") + unasked + ready(),
       "ok COMMIT; idle, unreplicated"},
      {Asking::execution, Reading::every_row, columns({"a"}) + row({"1"}) + conflict() + ready("E"),
       "error 40001 no why where predicate.c; in block"},
      {Asking::preparation, Reading::nothing, message('1') + ready(), "ok ; idle"},
      {Asking::query, Reading::nothing,
       message('H', "\0\0\0"s) + message('d', wide) + message('c') + complete("COPY 1") + ready(),
       "ok COPY 1; idle"},
      {Asking::query, Reading::nothing, message('G', "\0\0\0"s) + conflict() + ready(),
       "error 40001 no why where predicate.c; idle"},
      {Asking::pipeline, Reading::nothing, message('1') + conflict() + ready(),
       "error 40001 no why where predicate.c; skipped; idle"},
      {Asking::pipeline, Reading::nothing, complete("A") + complete("B") + conflict() + ready(),
       "ok A; ok B; error 40001 no why where predicate.c; idle"},
  };
}

std::string replay(const Replay& given, std::string_view bytes, std::size_t first = SIZE_MAX,
                   std::size_t later = SIZE_MAX) {
  return ReplayedServer(bytes, first, later).transcript(given.asking, given.reading);
}

TEST(Replies, ReadTheSameWhereverTheyAreSplit) {
  for (const Replay& given : sound_replays()) {
    EXPECT_EQ(replay(given, given.bytes, 1, 1), given.transcript);
    for (std::size_t first = 1; first <= given.bytes.size(); ++first)
      ASSERT_EQ(replay(given, given.bytes, first), given.transcript) << "split at " << first;
  }
}

TEST(Replies, AreALostConnectionWhereverTheyEnd) {
  for (const Replay& given : sound_replays()) {
    for (std::size_t length = 0; length < given.bytes.size(); ++length) {
      ASSERT_THAT(replay(given, given.bytes.substr(0, length)),
                  testing::EndsWith("lost: server closed the connection unexpectedly"));
    }
  }
}

TEST(Replies, AreALostConnectionIfMalformedOrOversized) {
  const std::string one_column = columns({"a"});
  for (const std::string& bytes : {"C" + big_endian(3, 4),
                                   "C" + big_endian(40'000, 4),
                                   "D" + big_endian(0x7FFFFFFF, 4),
                                   "E" + big_endian(UINT32_MAX, 4),
                                   message('?'),
                                   message('R', "\0\0\0\0"s),
                                   message('C'),
                                   message('C', "COMMIT"),
                                   ready(),
                                   complete("") + ready("X"),
                                   complete("") + message('Z'),
                                   row({"1"}),
                                   one_column + one_column,
                                   one_column + row({"1", "2"}),
                                   one_column + ready(),
                                   one_column + message('D', "\0\1\0\0\0\5abc"s),
                                   one_column + message('D', "\0\1\0\0\0\1abc"s),
                                   one_column + message('D', "\0\1\xFF\xFF\xFF\xFE"s),
                                   message('T', "\0\2a\0"s),
                                   message('E', "Mno end"),
                                   message('N')}) {
    EXPECT_THAT(
        replay({Asking::query, Reading::every_row}, bytes + complete("") + ready()),
        testing::EndsWith("lost: the server sent a message that the protocol does not allow"))
        << testing::PrintToString(bytes);
  }
}

RC_GTEST_PROP(Replies, WithDamageReadTheSameWholeAndByteByByte, ()) {
  for (const Replay& given : sound_replays()) {
    std::string bytes = given.bytes;
    for (int damage = *rc::gen::inRange(1, 4); damage > 0; --damage)
      bytes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()))] =
          *rc::gen::arbitrary<char>();
    RC_ASSERT(replay(given, bytes) == replay(given, bytes, 1, 1));
  }
}

}  // namespace
}  // namespace pgconc::engine
