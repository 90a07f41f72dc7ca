#include "pgconc/app/proxy.hpp"

#include <gmock/gmock.h>
#include <libpq-fe.h>
#include <poll.h>

#include <future>

#include "peer.hpp"
#include "pgconc/lab/cluster.hpp"
#include "wire/messages.hpp"

namespace pgconc::app {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using namespace wire::written;
using testing::ElementsAre;
using testing::HasSubstr;

enum class Mode : std::uint8_t { forwarding, watching, stepping };

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
using Client = std::unique_ptr<PGconn, decltype(&PQfinish)>;

/// The first value, or the SQLSTATE, or else the status.
std::string outcome(PGresult* raw) {
  const Result result(raw, PQclear);
  if (PQntuples(raw) > 0) return PQgetvalue(raw, 0, 0);
  const char* const sqlstate = PQresultErrorField(raw, PG_DIAG_SQLSTATE);
  return sqlstate != nullptr ? sqlstate : PQresStatus(PQresultStatus(raw));
}

std::string ask(const Client& client, const std::string& sql) {
  return outcome(PQexec(client.get(), sql.c_str()));
}

/// Of the statement that was sent first.
std::string next_outcome(const Client& client) {
  std::string first = outcome(PQgetResult(client.get()));
  if (first != "PGRES_PIPELINE_SYNC" && !starts_with(first, "PGRES_COPY"))
    PQclear(PQgetResult(client.get()));
  return first;
}

class ThroughProxy : public testing::TestWithParam<Mode> {
 protected:
  static const db::Target& server() {
    static const Stop never;
    static const lab::Cluster cluster({{}, {}, 10, false, /*is_durable=*/false}, never);
    return cluster.target();
  }

  ThroughProxy() {
    tap_.hold(GetParam() == Mode::stepping);
    watcher_ = std::async(std::launch::async, [this] {
      for (bool is_last = false; !is_last;) {
        is_last = is_over_;
        for (const auto& execution : tap_.look(Clock::now() + 10ms).arrivals) {
          seen_.push_back(execution);
          tap_.release(*execution);
        }
      }
    });
  }
  void TearDown() override { is_over_ = true; }

  std::string variable(const std::string& name) const {
    for (const std::string& entry : proxy_.environment()) {
      if (starts_with(entry, name + "=")) return entry.substr(name.size() + 1);
    }
    return {};
  }

  Client connect(const std::string& options = "") const {
    return {PQconnectdb((variable("DATABASE_URL") + options).c_str()), PQfinish};
  }

  /// Call it last. Each is "SQL: tags", or "SQL: SQLSTATE".
  void expect_seen(const Strings& expected) {
    is_over_ = true;
    watcher_.wait();
    Strings lines;
    for (const auto& execution : seen_) {
      const ProxiedReply reply = tap_.reply_to(*execution);
      lines.push_back(execution->sql + ": " + join(reply.tags, ", ") + reply.sqlstate);
    }
    EXPECT_EQ(lines, GetParam() == Mode::forwarding ? Strings() : expected);
  }

  db::Session direct_{server()};
  Tap tap_;
  Proxy proxy_{direct_, GetParam() == Mode::forwarding ? nullptr : &tap_};
  std::atomic<bool> is_over_ = false;
  std::vector<std::shared_ptr<ProxiedStatement>> seen_;
  std::future<void> watcher_;
};

TEST_P(ThroughProxy, SimpleExtendedAndPreparedQueriesPass) {
  const Client client = connect("?sslmode=prefer&gssencmode=disable&application_name=shop");
  EXPECT_EQ(ask(client, "SELECT 1; SHOW application_name"), "shop");
  const char* const values[] = {"41"};
  PGconn* const raw = client.get();
  EXPECT_EQ(outcome(PQexecParams(raw, "SELECT $1::int + 1", 1, {}, values, {}, {}, 0)), "42");
  EXPECT_EQ(outcome(PQprepare(raw, "s", "SELECT 1 / ($1::int - 41)", 1, {})), "PGRES_COMMAND_OK");
  EXPECT_EQ(outcome(PQexecPrepared(raw, "s", 1, values, {}, {}, 0)), "22012");
  expect_seen({"SELECT 1; SHOW application_name: SELECT 1, SHOW", "SELECT $1::int + 1: SELECT 1",
               "SELECT 1 / ($1::int - 41): 22012"});
}

TEST_P(ThroughProxy, APipelineKeepsItsOrderAndItsErrors) {
  const Client client = connect();
  PQenterPipelineMode(client.get());
  for (const Strings& batch : {Strings{"SELECT 1", "SELECT 1 / 0", "SELECT 3"}, {"SELECT 4"}}) {
    for (const std::string& sql : batch)
      PQsendQueryParams(client.get(), sql.c_str(), 0, {}, {}, {}, {}, 0);
    PQpipelineSync(client.get());
  }
  Strings outcomes(6);
  for (std::string& each : outcomes) each = next_outcome(client);
  EXPECT_THAT(outcomes, ElementsAre("1", "22012", "PGRES_PIPELINE_ABORTED", "PGRES_PIPELINE_SYNC",
                                    "4", "PGRES_PIPELINE_SYNC"));
}

TEST_P(ThroughProxy, CopyPassesBothWaysInBothProtocols) {
  const Client client = connect();
  ask(client, "CREATE TEMP TABLE t (n int)");
  for (const bool is_extended : {false, true}) {
    const char* const sql = "COPY t FROM STDIN";
    is_extended ? PQsendQueryParams(client.get(), sql, 0, {}, {}, {}, {}, 0)
                : PQsendQuery(client.get(), sql);
    ASSERT_EQ(next_outcome(client), "PGRES_COPY_IN");
    for (int i = 0; i < 50'000; ++i) PQputCopyData(client.get(), "7\n", 2);
    PQputCopyEnd(client.get(), nullptr);
    EXPECT_EQ(next_outcome(client), "PGRES_COMMAND_OK");
  }
  ASSERT_EQ(ask(client, "COPY t TO STDOUT"), "PGRES_COPY_OUT");
  int sum = 0;
  for (char* line = nullptr; PQgetCopyData(client.get(), &line, 0) > 0; PQfreemem(line))
    sum += std::atoi(line);
  EXPECT_EQ(sum, 700'000);
  EXPECT_EQ(next_outcome(client), "PGRES_COMMAND_OK");
  expect_seen({"CREATE TEMP TABLE t (n int): CREATE TABLE", "COPY t FROM STDIN: COPY 50000",
               "COPY t FROM STDIN: COPY 50000", "COPY t TO STDOUT: COPY 100000"});
}

TEST_P(ThroughProxy, ACancelRequestReachesItsBackend) {
  const Client client = connect();
  PQsendQuery(client.get(), "SELECT pg_sleep(100)");
  while (direct_.query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'").rows.empty())
    std::this_thread::sleep_for(1ms);
  const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> cancel(PQgetCancel(client.get()),
                                                                  PQfreeCancel);
  char problem[256];
  EXPECT_EQ(PQcancel(cancel.get(), problem, sizeof problem), 1);
  EXPECT_EQ(next_outcome(client), "57014");
}

TEST_P(ThroughProxy, ANotificationReachesAnIdleClient) {
  const Client client = connect();
  ask(client, "LISTEN news");
  direct_.query("NOTIFY news, 'hello'");
  PGnotify* note = nullptr;
  for (pollfd socket{PQsocket(client.get()), POLLIN, 0};
       (note = PQnotifies(client.get())) == nullptr && poll(&socket, 1, 60'000) > 0;)
    PQconsumeInput(client.get());
  ASSERT_NE(note, nullptr);
  EXPECT_STREQ(note->extra, "hello");
  PQfreemem(note);
}

TEST_P(ThroughProxy, ConflictsAreCountedBeforeTheClientHearsOfThem) {
  const Client client = connect();
  for (const char* sqlstate : {"40001", "40001", "40P01", "23505"})
    ask(client, "DO 'BEGIN RAISE SQLSTATE ''"s + sqlstate + "''; END'");
  EXPECT_EQ(proxy_.serialization_failures(), 2);
  EXPECT_EQ(proxy_.deadlocks(), 1);
}

TEST_P(ThroughProxy, OnlyThePasswordDecidesWhoGetsIn) {
  EXPECT_THAT(PQerrorMessage(connect("?password=other").get()), HasSubstr("wrong password"));
  EXPECT_EQ(proxy_.connections(), 0);
  EXPECT_EQ(ask(connect("?dbname=template1&user=nobody"), "SELECT current_database()"),
            variable("PGDATABASE"));
}

TEST_P(ThroughProxy, MalformedInputClosesOneConnection) {
  const Client other = connect();
  Peer stranger(proxy_.address());
  stranger.send("GET ");
  EXPECT_THAT(stranger.read_all(), HasSubstr("this is no start of protocol 3"));
  for (const std::string& garbage : {message('?'), "Q" + big_endian(2, 4)}) {
    Peer peer(proxy_.address());
    peer.send(message(0, big_endian(3U << 16U, 4) + "user\0a\0\0"s).substr(1) +
              message('p', variable("PGPASSWORD") + '\0'));
    peer.read_to(message('Z', "I"));
    peer.send(message('Q', "SELECT 'be' || 'fore'\0"s) + garbage);
    EXPECT_THAT(peer.read_all(), AllOf(HasSubstr("before"), HasSubstr("unknown type or a wrong")));
  }
  EXPECT_EQ(ask(other, "SELECT 1"), "1");
}

TEST_P(ThroughProxy, ClientsThatStallHoldUpNobodyElse) {
  Peer silent(proxy_.address());
  silent.send("\0\0"s);
  const Client deaf = connect();
  PQsendQuery(deaf.get(), "SELECT repeat('x', 1000) FROM generate_series(1, 50000)");
  while (
      direct_.query("SELECT FROM pg_stat_activity WHERE wait_event = 'ClientWrite'").rows.empty())
    std::this_thread::sleep_for(1ms);
  EXPECT_EQ(ask(connect(), "SELECT 1"), "1");
  EXPECT_EQ(PQntuples(Result(PQgetResult(deaf.get()), PQclear).get()), 50'000);
}

TEST_P(ThroughProxy, AHeldStatementHoldsUpNobodyElse) {
  Tap tap;
  tap.hold(true);
  const Proxy proxy(direct_, &tap);
  const std::string url = split(proxy.environment()[0], '=')[1];
  std::vector<Client> clients;
  std::vector<std::shared_ptr<ProxiedStatement>> held;
  for (const char* sql : {"SELECT 1", "SELECT 2", "SELECT 3"}) {
    PQsendQuery(clients.emplace_back(PQconnectdb(url.c_str()), PQfinish).get(), sql);
    while (held.size() < clients.size()) {
      for (const auto& each : tap.look(Clock::now() + 1s).arrivals) held.push_back(each);
    }
  }
  tap.release(*held[1]);
  EXPECT_EQ(next_outcome(clients[1]), "2");
  EXPECT_EQ(tap.reply_to(*held[0]).row_count, 0);
  tap.hold(false);
  EXPECT_EQ(next_outcome(clients[0]), "1");
  EXPECT_EQ(next_outcome(clients[2]), "3");
}

TEST_P(ThroughProxy, MemoryDoesNotGrowWithAMessage) {
  constexpr std::size_t piece = 1U << 16U;
  constexpr std::size_t size = 256 * piece;
  Peer peer(proxy_.address());
  peer.send(message(0, big_endian(3U << 16U, 4) + "user\0a\0\0"s).substr(1) +
            message('p', variable("PGPASSWORD") + '\0'));
  peer.read_to(message('Z', "I"));
  const std::size_t before = allocated_bytes();
  std::size_t most = 0;
  // The server sends back the value that it gets.
  peer.send("Q" + big_endian(size + 14, 4) + "SELECT '");
  for (std::size_t sent = 0; sent < size; sent += piece) {
    peer.send(std::string(piece, 'x'));
    most = std::max(most, allocated_bytes());
  }
  peer.send("'\0"s);
  for (std::size_t got = 0; got < size; got += piece) {
    ASSERT_EQ(peer.take(piece).size(), piece);
    most = std::max(most, allocated_bytes());
  }
  EXPECT_THAT(peer.read_to(message('Z', "I")), HasSubstr("xC"));
  EXPECT_LT(most, before + size / 2);
}

INSTANTIATE_TEST_SUITE_P(Modes, ThroughProxy,
                         testing::Values(Mode::forwarding, Mode::watching, Mode::stepping));

}  // namespace
}  // namespace pgconc::app
