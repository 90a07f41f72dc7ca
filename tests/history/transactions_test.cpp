#include "pgconc/history/transactions.hpp"

#include <gmock/gmock.h>

namespace pgconc::history {
namespace {

using Kind = SessionEvent::Kind;

SessionEvent sent(std::uint64_t session, std::string_view sql, sql::Parameters parameters = {}) {
  return {Kind::sent, session, {}, {}, sql, std::move(parameters)};
}

struct Read {
  explicit Read(const std::vector<SessionEvent>& events) {
    const auto source = [&](const EventSink& sink) {
      std::for_each(events.begin(), events.end(), sink);
    };
    overview = read_transactions(source, {}, [&](const auto& one) { all.push_back(one); });
  }

  std::vector<SentTransaction> all;
  Overview overview;
};

TEST(Transactions, ComeApartBySessionWithNoLog) {
  const Read read({sent(1, "BEGIN"),
                   sent(2, "BEGIN"),
                   sent(1, "DELETE FROM t WHERE a = $1", {"7"}),
                   sent(2, "delete from t where a = 8"),
                   sent(2, "COMMIT"),
                   sent(1, "COMMIT"),
                   {Kind::disconnected, 1}});
  ASSERT_EQ(read.all.size(), 2U);
  EXPECT_EQ(read.all[0].shape.hash(), read.all[1].shape.hash());
  EXPECT_EQ(sql::unpack(read.all[0].values).at(0).text, "7");
  EXPECT_EQ(sql::unpack(read.all[1].values).at(0).text, "8");
}

TEST(Transactions, CountOnceIfTheyWereRetried) {
  const char* const update = "UPDATE t SET a = 1 WHERE b = 2";
  const Read read({{Kind::connected, 1},
                   sent(1, update),
                   {Kind::failed, 1, {}, {}, update, {}, true},
                   sent(1, update)});
  ASSERT_EQ(read.all.size(), 1U);
  EXPECT_FALSE(read.all[0].reason);
  EXPECT_EQ(read.overview.retries, 1);
}

TEST(Transactions, SayWhyTheyCannotBeReplayed) {
  const std::pair<const char*, Obstacle> cases[] = {
      {"COPY t FROM STDIN", Obstacle::copy},
      {"DROP TABLE t", Obstacle::changes_schema},
      {"EXECUTE p", Obstacle::session_state},
      {"BEGIN; DELETE FROM t; PREPARE TRANSACTION 'a'", Obstacle::two_phase},
      {"DELETE FROM t WHERE a = '\xff'", Obstacle::not_utf8},
      {"frobnicate t", Obstacle::unreadable},
      {"DELETE FROM t WHERE a = $1", Obstacle::no_parameters}};
  for (const auto& [sql, reason] : cases)
    EXPECT_EQ(Read({{Kind::connected, 1}, sent(1, sql)}).all.at(0).reason, reason) << sql;
}

}  // namespace
}  // namespace pgconc::history
