// Whole runs against a real server, on each scheduler and transport.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <future>
#include <thread>

#include "pgconc/engine/engine.hpp"
#include "pgconc/workloads/task.hpp"
#include "server.hpp"

namespace pgconc::engine {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// Sequences outlive a rollback, so `conflict_unless` can fail on chosen calls.
constexpr const char* tables = R"(
    SET client_min_messages = warning;
    DROP SCHEMA public CASCADE; CREATE SCHEMA public;
    CREATE TABLE log (value bigint);
    CREATE TABLE pair AS SELECT id, 0 AS n FROM generate_series(1, 2) id;
    CREATE SEQUENCE calls; CREATE SEQUENCE seen;
    CREATE FUNCTION conflict_unless(passes boolean) RETURNS int LANGUAGE plpgsql AS
      'BEGIN IF NOT passes THEN RAISE serialization_failure; END IF; RETURN 1; END';)";

constexpr const char* increment = "BEGIN; UPDATE pair SET n = n + 1 WHERE id = 1; COMMIT;";

void await(const std::function<bool()>& condition) {
  const TimePoint deadline = Clock::now() + 30s;
  while (!condition() && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

class Runs : public testing::TestWithParam<std::tuple<plan::SchedulerKind, plan::TransportKind>> {
 protected:
  Runs() : admin(server()), rival(server()) {
    admin.query(tables);
    shape(1, 1);
  }

  void shape(std::int64_t clients, std::int64_t connections, std::int64_t each = 1) {
    std::tie(load.scheduler, load.transport) = GetParam();
    const bool threads = load.scheduler == plan::SchedulerKind::threads;
    load.threads = threads ? clients : std::min<std::int64_t>({2, clients, connections});
    load.clients = clients;
    load.connections = connections;
    load.limits.transactions = each;
  }

  RunResult attempt(const std::string& script) {
    workloads::TaskSource source;
    source.scripts = {{{"test.sql", script}}};
    const workloads::Task task(source, {});
    const auto workload = task.driver.make_workload(task, {}, load, 1);
    Endpoint endpoint{target.keywords(),
                      {{"default_transaction_isolation", isolation}, {"deadlock_timeout", "20ms"}}};
    endpoint.reconnects = reconnects;
    TimedRun trial(*workload, load, endpoint, stop);
    if (before_run) before_run(trial);
    return trial.run(options);
  }

  results::Measurement measure(const std::string& script) {
    RunResult result = attempt(script);
    EXPECT_EQ(result.failure, std::nullopt);
    return result.measurement;
  }
  results::Run run(const std::string& script) { return measure(script).run; }

  /// Runs `script`, and calls `then` once the server says that `count` backends are blocked.
  results::Run run_blocked(const std::string& script, int count,
                           const std::function<void()>& then) {
    auto running = std::async(std::launch::async, [&] { return run(script); });
    await([&] { return blocked() >= count; });
    EXPECT_EQ(blocked(), count);
    then();
    return running.get();
  }

  std::int64_t number(const std::string& sql) { return admin.query(sql).integer(); }
  std::int64_t blocked() {
    return number("SELECT count(*) FROM pg_stat_activity WHERE pg_blocking_pids(pid) <> '{}'");
  }

  void at_commit(const std::string& statement) {
    admin.query(fmt::format(R"(
        CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {}; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON log INITIALLY DEFERRED
          FOR EACH ROW EXECUTE FUNCTION at_commit())",
                            statement));
  }

  db::Session admin;
  db::Session rival;
  plan::Load load;
  RunOptions options;
  std::string isolation = "read committed";
  db::Target target = server();
  bool reconnects = true;
  std::function<void(const TimedRun&)> before_run;
  Stop stop;
};

TEST_P(Runs, CommitsExactlyWhatItCountsInEveryProtocol) {
  isolation = "serializable";
  shape(40, 5, 3);
  for (const auto protocol :
       {plan::Protocol::prepared, plan::Protocol::extended, plan::Protocol::simple}) {
    load.protocol = protocol;
    admin.query("UPDATE pair SET n = 0");
    const results::Measurement measured = measure(increment);
    EXPECT_EQ(measured.run.committed, 120);
    EXPECT_EQ(measured.run.attempts(), 120 + measured.run.retries);
    EXPECT_EQ(measured.histograms.latency.count(), 120);
    EXPECT_EQ(number("SELECT sum(n) FROM pair"), 120);
  }
}

TEST_P(Runs, GivesEachTransactionANewConnectionWithTheSettings) {
  isolation = "serializable";
  load.connects_each_time = true;
  for (const std::int64_t connections : {6, 2}) {
    shape(6, connections, 2);
    admin.query("TRUNCATE log");
    const results::Measurement measured = measure(
        "INSERT INTO log SELECT pg_backend_pid() "
        "WHERE current_setting('transaction_isolation') = 'serializable'");
    EXPECT_EQ(number("SELECT count(DISTINCT value) FROM log"), 12);
    EXPECT_EQ(measured.histograms.connect.count(), 12);
    EXPECT_GE(measured.histograms.service.mean(), measured.histograms.connect.mean());
  }
}

TEST_P(Runs, CarriesRequestsAndAnswersOfAnySize) {
  shape(3, 3, 2);
  const std::string large = "SELECT repeat('x', 700000) AS wide \\gset\n";
  const results::Run counted =
      run(large +
          "SELECT n AS last FROM generate_series(1, 30000) AS n \\aset\n"
          "\\startpipeline\nSELECT :wide::text;\nSELECT :wide::text;\nSELECT :wide::text;\n"
          "INSERT INTO log VALUES (length(:wide) + :last);\n\\endpipeline");
  EXPECT_EQ(counted.committed, 6);
  EXPECT_EQ(number("SELECT count(*) FROM log WHERE value = 730000"), 6);
}

TEST_P(Runs, IsNotDisturbedByWhatComesUnasked) {
  shape(4, 4, 3);
  const results::Run counted = run(
      "LISTEN news; SET application_name = 'other';\n"
      "SELECT count(pg_notify('news', repeat('x', 7000) || n)) FROM generate_series(1, 30) AS n;\n"
      "DO 'BEGIN RAISE WARNING ''careful''; END';\n"
      "SELECT 7 AS seven \\gset\nINSERT INTO log VALUES (:seven);");
  EXPECT_EQ(counted.committed, 12);
  EXPECT_EQ(number("SELECT sum(value) FROM log"), 84);
}

TEST_P(Runs, AppliesTheLevelToASingleStatement) {
  isolation = "serializable";
  run("INSERT INTO log SELECT 1 WHERE current_setting('transaction_isolation') = 'serializable'");
  EXPECT_EQ(number("SELECT count(*) FROM log"), 1);
}

TEST_P(Runs, RetriesAFailureRaisedAtCommit) {
  at_commit("PERFORM conflict_unless(nextval('calls') > 2)");
  const results::Run counted = run("BEGIN; INSERT INTO log VALUES (1); COMMIT;");
  EXPECT_EQ(counted.retries, 2);
  EXPECT_EQ(counted.committed, 1);
  EXPECT_EQ(number("SELECT count(*) FROM log"), 1);
}

TEST_P(Runs, RetriesWithTheSameInputsAndVariables) {
  const results::Run counted = run(R"(\set total 100
      BEGIN;
      \set draw random(1, 1000000000)
      \set total :total + :draw
      SELECT last_value AS before FROM seen \gset
      SELECT setval('seen', :total);
      SELECT conflict_unless(nextval('calls') > 1);
      INSERT INTO log VALUES (:total::bigint - :before);
      COMMIT;)");
  EXPECT_EQ(counted.retries, 1);
  EXPECT_EQ(admin.query("SELECT value FROM log").text(), "0");
}

TEST_P(Runs, DoesNotRepeatAScriptsEarlierCommit) {
  const results::Run counted =
      run("INSERT INTO log VALUES (1); SELECT conflict_unless(nextval('calls') > 3);");
  EXPECT_EQ(counted.retries, 3);
  EXPECT_EQ(number("SELECT count(*) FROM log"), 1);
}

TEST_P(Runs, OpensAChainedBlockAnewOnWhicheverConnectionTheRetryGets) {
  load.backoff = {1ms, 2ms};
  shape(6, 2, 3);
  const results::Run counted = run(R"(\set n 0
      BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO log VALUES (1000); COMMIT AND CHAIN;
      \set n :n + 1
      INSERT INTO log SELECT :n WHERE current_setting('transaction_isolation') = 'repeatable read';
      \set n :n + 1
      SELECT conflict_unless(nextval('calls') % 3 = 0); COMMIT;)");
  EXPECT_EQ(counted.committed, 18);
  EXPECT_EQ(counted.retries, 36);
  EXPECT_EQ(number("SELECT sum(value) FROM log"), 18'018);
}

TEST_P(Runs, RetriesADoBlockOnlyIfItCannotHaveCommitted) {
  const std::string insert = "INSERT INTO log VALUES (1);";
  const std::string conflict = "PERFORM conflict_unless(nextval('calls') % 2 = 0);";
  EXPECT_EQ(run("DO $$ BEGIN " + insert + conflict + "END $$").retries, 1);
  EXPECT_EQ(run("DO $$ BEGIN " + insert + conflict + "COMMIT; END $$").retries, 1);
  const results::Measurement torn =
      measure("DO $$ BEGIN " + insert + "COMMIT;" + conflict + "END $$");
  EXPECT_EQ(torn.run.partly_committed, 1);
  EXPECT_THAT(torn.errors.at(0).message, HasSubstr("not retried"));
  EXPECT_EQ(number("SELECT count(*) FROM log"), 3);
}

TEST_P(Runs, FollowsACommitThatAVariablePastesIn) {
  load.protocol = plan::Protocol::simple;
  const results::Run counted = run(R"(SELECT 'COMMIT AND CHAIN' AS ending \gset
      BEGIN; INSERT INTO log VALUES (1); :ending;
      SELECT conflict_unless(nextval('calls') > 2); COMMIT;)");
  EXPECT_EQ(counted.retries, 2);
  EXPECT_EQ(number("SELECT count(*) FROM log"), 1);
}

TEST_P(Runs, CountsAPassByHowItsLastTransactionEnds) {
  const std::string undone = "BEGIN; INSERT INTO log VALUES (1); ROLLBACK;";
  EXPECT_EQ(run(undone + "INSERT INTO log VALUES (1);").committed, 1);
  EXPECT_EQ(run("INSERT INTO log VALUES (1); ROLLBACK;").committed, 1);
  EXPECT_EQ(run(undone + "RESET work_mem;").rolled_back, 1);
  EXPECT_EQ(run("SELECT 1;" + undone).partly_committed, 0);
  EXPECT_EQ(run("INSERT INTO log VALUES (1);" + undone).partly_committed, 1);
  EXPECT_EQ(number("SELECT count(*) FROM log"), 3);
}

TEST_P(Runs, CountsACommitThatTheServerDoubtsAsUnknown) {
  at_commit("PERFORM nextval('calls'); RAISE statement_completion_unknown");
  shape(1, 1, 2);
  const results::Measurement measured = measure("BEGIN; INSERT INTO log VALUES (1); COMMIT;");
  EXPECT_EQ(measured.run.unknown, 2);
  EXPECT_THAT(measured.run.outages, testing::IsEmpty());
  EXPECT_THAT(measured.notes, testing::ElementsAre(HasSubstr("40003")));
  EXPECT_EQ(number("SELECT last_value FROM calls"), 2);
}

TEST_P(Runs, StoresOnlyTheLastResultWithGsetAndEachWithAset) {
  load.protocol = plan::Protocol::simple;
  const std::string joined = "\\set x 1\nSELECT 5 AS x \\; SELECT 2 AS y ";
  run(joined + "\\gset\nINSERT INTO log VALUES (:x * 10 + :y)");
  run(joined + "\\aset\nINSERT INTO log VALUES (:x * 10 + :y)");
  EXPECT_EQ(admin.query("SELECT array_agg(value ORDER BY value) FROM log").text(), "{12,52}");
}

TEST_P(Runs, SendsALoneSemicolon) {
  reconnects = false;
  before_run = [&](const TimedRun& trial) {
    const int pid = trial.backend_pids().at(0);
    admin.query(fmt::format("SELECT pg_terminate_backend({})", pid));
    await([&] { return kill(pid, 0) != 0; });
  };
  for (const auto protocol :
       {plan::Protocol::prepared, plan::Protocol::extended, plan::Protocol::simple}) {
    load.protocol = protocol;
    EXPECT_THAT(attempt("\\set x 1\n;").failure.value_or(""), HasSubstr("connection was lost"));
  }
  before_run = {};
  EXPECT_EQ(run("\\set x 1\n;").committed, 1);
}

TEST_P(Runs, TimesEachStatementOfAPipelineAlone) {
  load.style = plan::Style::pipeline;
  options.per_statement = true;
  // The quickest of several, since a busy machine may read two answers at once.
  shape(1, 1, 5);
  const results::Measurement measured = measure("BEGIN; SELECT pg_sleep(0.1); COMMIT;");
  EXPECT_LT(measured.statements.at(0).latency.min(), 50ms);
  EXPECT_GT(measured.statements.at(1).latency.max(), 50ms);
}

TEST_P(Runs, TellsAConcurrentUpdate) {
  isolation = "repeatable read";
  rival.query("BEGIN; UPDATE pair SET n = 10 WHERE id = 1");
  const results::Run counted = run_blocked(increment, 1, [&] { rival.query("COMMIT"); });
  EXPECT_EQ(counted.retries, 1);
  EXPECT_EQ(counted.retries_by_cause.concurrent_update, 1);
  EXPECT_EQ(number("SELECT n FROM pair WHERE id = 1"), 11);
}

TEST_P(Runs, TellsADependencyFoundAtCommit) {
  isolation = "serializable";
  rival.query(
      "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT pg_advisory_xact_lock(1); SELECT sum(n) FROM "
      "pair");
  const results::Run counted = run_blocked(
      "BEGIN; UPDATE pair SET n = (SELECT count(*) FROM log); SELECT pg_advisory_xact_lock(1); "
      "COMMIT;",
      1, [&] { rival.query("INSERT INTO log VALUES (1); COMMIT"); });
  EXPECT_EQ(counted.retries, 1);
  EXPECT_EQ(counted.retries_by_cause.dependency, 1);
  EXPECT_EQ(number("SELECT sum(n) FROM pair"), 2);
}

TEST_P(Runs, TellsADeadlock) {
  // The script starts to wait last, and the rival never looks for the deadlock.
  rival.query("SET deadlock_timeout = '1h'; BEGIN; SELECT pg_advisory_xact_lock(2)");
  admin.query("SELECT pg_advisory_lock(3)");
  const results::Run counted = run_blocked(
      R"(BEGIN;
      SELECT pg_advisory_xact_lock(1); SELECT pg_advisory_xact_lock(3); SELECT pg_advisory_xact_lock(2);
      COMMIT;)",
      1, [&] {
        std::thread closing([&] { rival.query("SELECT pg_advisory_xact_lock(1); COMMIT"); });
        for (const TimePoint end = Clock::now() + 30s; blocked() < 2 && Clock::now() < end;) {
        }
        admin.query("SELECT pg_advisory_unlock(3)");
        closing.join();
      });
  EXPECT_EQ(counted.retries_by_cause.deadlock, 1);
  EXPECT_EQ(counted.committed, 1);
}

TEST_P(Runs, GivesUpAfterMaxTries) {
  load.limits.max_tries = 3;
  shape(2, 1);
  const results::Measurement measured = measure("SELECT conflict_unless(nextval('calls') < 0)");
  EXPECT_EQ(measured.run.failed, 2);
  EXPECT_EQ(measured.run.retries, 4);
  EXPECT_EQ(number("SELECT last_value FROM calls"), 6);
  EXPECT_EQ(measured.errors.at(0).sqlstate, "40001");
}

TEST_P(Runs, GivesUpAtTheDeadline) {
  load.limits.deadline = 30ms;
  const results::Run counted = run("SELECT conflict_unless(false)");
  EXPECT_EQ(counted.failed, 1);
  EXPECT_GE(counted.elapsed_ms, 30);
}

TEST_P(Runs, FreesTheConnectionDuringBackoff) {
  // Client 0 can pass only after client 1 has had the one connection.
  load.backoff = {1ms, 2ms};
  load.limits.max_tries = 5000;
  shape(2, 1);
  const results::Run counted =
      run("INSERT INTO log SELECT conflict_unless(:client_id = 1 OR EXISTS (TABLE log))");
  EXPECT_EQ(counted.committed, 2);
  EXPECT_GE(counted.retries, 1);
}

TEST_P(Runs, KeepsTheConnectionOnlyWhileSleepingInATransaction) {
  shape(2, 1);
  const std::string steps = "INSERT INTO log VALUES (nextval('calls') * 10 + :client_id);\n";
  const std::string script = steps + "\\sleep 200 ms\n" + steps;
  const std::string order = "SELECT string_agg((value % 10)::text, '' ORDER BY value) FROM log";
  run(script);
  EXPECT_THAT(admin.query(order).text(), testing::StartsWith("01"));
  admin.query("TRUNCATE log");
  const results::Measurement held = measure("BEGIN;" + script + "COMMIT;");
  EXPECT_EQ(admin.query(order).text(), "0011");
  EXPECT_GE(held.histograms.pool_wait.max(), 200ms);
  EXPECT_GE(held.histograms.latency.max(), 400ms);
}

TEST_P(Runs, KeepsVariablesWithTheClient) {
  shape(6, 2, 5);
  run("\\set client_id :client_id + 100\nINSERT INTO log VALUES (:client_id)");
  EXPECT_EQ(number("SELECT count(DISTINCT value) FROM log WHERE value % 100 < 6 AND value < 600"),
            30);
}

TEST_P(Runs, GivesEachClientItsOwnConnectionWhenThereAreEnough) {
  shape(4, 4, 10);
  run("\\sleep 1 ms\nINSERT INTO log VALUES (pg_backend_pid()::bigint * 10 + :client_id)");
  EXPECT_EQ(number("SELECT count(DISTINCT value) FROM log"), 4);
}

TEST_P(Runs, CountsOtherErrorsBySqlstateAndGoesOn) {
  shape(4, 2, 2);
  const results::Measurement measured = measure("BEGIN; SELECT 1 / (:client_id % 2); COMMIT;");
  EXPECT_EQ(measured.run.committed, 4);
  EXPECT_EQ(measured.run.failed, 4);
  ASSERT_EQ(measured.errors.size(), 1U);
  EXPECT_EQ(measured.errors[0].sqlstate, "22012");
  EXPECT_EQ(measured.errors[0].count, 4);
}

TEST_P(Runs, TellsARollbackFromOneToASavepoint) {
  EXPECT_EQ(run("BEGIN; ROLLBACK;").rolled_back, 1);
  EXPECT_EQ(run("BEGIN; SAVEPOINT s; ROLLBACK TO s; COMMIT;").committed, 1);
  EXPECT_EQ(run("\\startpipeline\nBEGIN; ROLLBACK;\n\\endpipeline").rolled_back, 1);
  EXPECT_EQ(
      run("\\startpipeline\nBEGIN; SAVEPOINT s; ROLLBACK TO s; COMMIT;\n\\endpipeline").committed,
      1);
}

TEST_P(Runs, RetriesAnAbortedPipeline) {
  at_commit("PERFORM conflict_unless(nextval('seen') % 2 = 0)");
  const std::string body =
      "INSERT INTO log VALUES (1); SELECT conflict_unless(nextval('calls') % 3 <> 1);";
  for (const std::string& inside : {"BEGIN;" + body + "COMMIT;", body}) {
    const results::Run counted = run("\\startpipeline\n" + inside + "\n\\endpipeline");
    EXPECT_EQ(counted.retries, 2) << inside;
    EXPECT_EQ(counted.committed, 1) << inside;
  }
  EXPECT_EQ(number("SELECT count(*) FROM log"), 2);
}

TEST_P(Runs, RetriesEachBlockAloneInThePipelineStyle) {
  load.style = plan::Style::pipeline;
  const results::Run counted = run(R"(BEGIN; INSERT INTO log VALUES (1); COMMIT;
      BEGIN; INSERT INTO log VALUES (10); SELECT conflict_unless(nextval('calls') > 2); COMMIT;)");
  EXPECT_EQ(counted.retries, 2);
  EXPECT_EQ(counted.committed, 1);
  EXPECT_EQ(number("SELECT sum(value) FROM log"), 11);
}

TEST_P(Runs, DoesNotResendAPipelineThatPartlyCommitted) {
  const results::Run counted =
      run("\\startpipeline\nINSERT INTO log VALUES (1);\n\\syncpipeline\nSELECT "
          "conflict_unless(false);\n\\endpipeline");
  EXPECT_EQ(counted.failed, 1);
  EXPECT_EQ(number("SELECT count(*) FROM log"), 1);
}

TEST_P(Runs, SendsMoreThanASocketHolds) {
  run("SELECT repeat('x', 3000000) AS big \\gset\nINSERT INTO log VALUES (length(:big)); COPY log "
      "TO STDOUT;");
  EXPECT_EQ(number("SELECT value FROM log"), 3'000'000);
}

TEST_P(Runs, AccountsForWarmUpWindowAndDrain) {
  load.limits.duration = 300ms;
  load.limits.warmup = 200ms;
  options.grace = 60s;  // a commit that the disk holds up must not be cut off
  shape(12, 4);
  const results::Run counted = run("INSERT INTO log VALUES (1)");
  EXPECT_EQ(counted.overall().committed, number("SELECT count(*) FROM log"));
  EXPECT_LE(counted.drain.ended(), 4);
  EXPECT_DOUBLE_EQ(counted.tps, static_cast<double>(counted.committed) / 0.3);
  std::int64_t in_series = 0;
  for (const results::SeriesPoint& point : counted.series) in_series += point.committed;
  EXPECT_EQ(in_series, counted.committed);
}

TEST_P(Runs, CancelsWhatOutlastsTheGracePeriod) {
  load.limits.duration = 1s;
  options.grace = 50ms;
  shape(8, 3);
  rival.query("BEGIN; UPDATE pair SET n = 0");
  const results::Run counted = run(increment);
  EXPECT_EQ(counted.cancelled, 3);
  EXPECT_EQ(counted.overall().committed, 0);
  EXPECT_EQ(counted.never_ran, 5);
  // Those five waited for the whole second, and the three for the grace period too.
  EXPECT_EQ(counted.latency_ms.value().min, 1000);
  EXPECT_GE(counted.latency_ms.value().p90, 1050);
  EXPECT_EQ(blocked(), 0);
}

TEST_P(Runs, StopsWhileEveryClientIsBlocked) {
  shape(30, 5, 100);
  rival.query("BEGIN; UPDATE pair SET n = 0");
  EXPECT_EQ(run_blocked(increment, 5, [&] { stop.request(); }).committed, 0);
  EXPECT_EQ(blocked(), 0);
}

TEST_P(Runs, StopsSleepingClients) {
  shape(4, 4);
  options.on_launch = [&](const Window& /*window*/) { stop.request(); };
  const std::string sleep = "\\sleep 3600 s\nSELECT 1;\n";
  EXPECT_EQ(run("\\if :client_id < 2\n" + sleep + "\\else\nBEGIN;\n" + sleep + "COMMIT;\n\\endif")
                .committed,
            0);
}

TEST_P(Runs, NeverRetriesACommitWhoseAnswerWasLost) {
  at_commit("PERFORM nextval('calls'), pg_terminate_backend(pg_backend_pid()), pg_sleep(60)");
  const results::Run counted = run("BEGIN; INSERT INTO log VALUES (1); COMMIT;");
  EXPECT_THAT(counted.outages.at(0).cause, HasSubstr("terminating connection"));
  EXPECT_EQ(counted.unknown, 1);
  EXPECT_EQ(number("SELECT last_value FROM calls"), 1);
}

TEST_P(Runs, DoubtsOnlyWhatMayHaveCommitted) {
  const std::string die = "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)";
  const std::string start = "\\startpipeline\n";
  const std::string end = "\n\\endpipeline\n";
  EXPECT_EQ(run(die).unknown, 1);
  EXPECT_EQ(run("BEGIN;" + die + "; COMMIT;").failed, 1);
  EXPECT_EQ(run(start + die + ";" + end).unknown, 1);
  EXPECT_EQ(run(start + "BEGIN;" + die + "; COMMIT;" + end).unknown, 1);
  EXPECT_EQ(run(start + "BEGIN;" + die + ";" + end + "COMMIT;").failed, 1);
  load.protocol = plan::Protocol::simple;
  EXPECT_EQ(run("BEGIN; SELECT 1 \\; COMMIT \\; " + die).unknown, 1);
}

TEST_P(Runs, ReconnectsWithItsSettingsAndStatements) {
  isolation = "serializable";
  shape(12, 4, 10);
  const results::Measurement measured = measure(R"(BEGIN;
      INSERT INTO log SELECT 1 WHERE current_setting('transaction_isolation') = 'serializable';
      SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60) WHERE nextval('calls') % 12 = 0;
      COMMIT;)");
  EXPECT_EQ(measured.run.failed, 10);
  EXPECT_EQ(measured.run.committed, 110);
  EXPECT_EQ(number("SELECT count(*) FROM log"), 110);
  EXPECT_EQ(measured.errors.at(0).sqlstate, "57P01");
  std::int64_t lost = 0;
  for (const results::Outage& outage : measured.run.outages) lost += outage.connections;
  EXPECT_EQ(lost, 10);
}

TEST_P(Runs, FailsOnALossIfItMayNotReconnect) {
  reconnects = false;
  shape(6, 2, 5);
  EXPECT_THAT(attempt("SELECT pg_terminate_backend(pg_backend_pid())").failure.value_or(""),
              HasSubstr("a connection was lost"));
}

TEST_P(Runs, TellsASilentBackendFromABlockedOne) {
  target.set("connect_timeout", "1");
  shape(2, 2, 2);
  // Client 0 waits for a lock until client 1 has committed, which it can only on a new backend.
  rival.query("BEGIN; SELECT pg_advisory_xact_lock(1)");
  int frozen = 0;
  before_run = [&](const TimedRun& trial) { kill(frozen = trial.backend_pids().at(1), SIGSTOP); };
  const results::Run counted =
      run_blocked(R"(BEGIN;
      SELECT pg_advisory_xact_lock(1) WHERE :client_id = 0;
      INSERT INTO log VALUES (1);
      COMMIT;)",
                  1, [&] {
                    await([&] { return number("SELECT count(*) FROM log") > 0; });
                    rival.query("COMMIT");
                  });
  kill(frozen, SIGCONT);
  EXPECT_EQ(counted.committed, 3);
  EXPECT_EQ(counted.failed, 1);
  ASSERT_EQ(counted.outages.size(), 1U);
  EXPECT_THAT(counted.outages[0].cause, HasSubstr("stopped answering"));
}

TEST_P(Runs, ReadsTheLastOfManyRowsHoweverItTakesThem) {
  // The first result comes row by row, the second whole, and the third row by row again.
  shape(1, 1, 3);
  run(R"(SELECT n AS last FROM generate_series(1, CASE nextval('calls') WHEN 2 THEN 200000
      ELSE 10 END) n \aset
      INSERT INTO log VALUES (:last))");
  EXPECT_EQ(number("SELECT sum(value) FROM log"), 200'020);
}

TEST_P(Runs, FailsForAScriptsOwnMistakeWithItsPlace) {
  shape(6, 2);
  EXPECT_EQ(attempt("BEGIN; UPDATE pair SET n = 1;\n\\set x 1 / 0\nCOMMIT;").failure,
            "test.sql:2:1: division by zero");
  EXPECT_THAT(attempt("BEGIN; UPDATE pair SET n = 1;").failure.value_or(""),
              HasSubstr("ended inside a transaction"));
  EXPECT_THAT(attempt("SELECT n FROM pair \\gset").failure.value_or(""),
              HasSubstr("one row, got 2"));
  EXPECT_EQ(number("SELECT sum(n) FROM pair"), 0);
}

TEST_P(Runs, CountsLatencyFromTheScheduledArrival) {
  // 50 arrivals come within about 50 ms, and the first stalls for 400 ms.
  load.rate = 1000;
  shape(1, 1, 50);
  const results::Measurement measured = measure("SELECT pg_sleep(0.4) WHERE nextval('calls') = 1");
  EXPECT_GE(measured.histograms.latency.percentile(0.5), 300ms);
  EXPECT_LT(measured.histograms.service.percentile(0.5), 300ms);
}

TEST_P(Runs, EndsAnOverloadedRunAndReportsTheBacklog) {
  load.rate = 100'000;
  load.limits.duration = 200ms;
  shape(6, 2);
  const results::Run counted = run("SELECT pg_sleep(0.01)");
  EXPECT_LE(counted.committed, 40);
  EXPECT_NEAR(static_cast<double>(counted.overall().ended() + counted.backlog), 20'000, 600);
}

INSTANTIATE_TEST_SUITE_P(
    Schedulers, Runs,
    testing::Combine(testing::Values(plan::SchedulerKind::threads, plan::SchedulerKind::event_loop),
                     testing::Values(plan::TransportKind::direct, plan::TransportKind::libpq)),
    [](const auto& each) {
      return std::string(to_text(std::get<0>(each.param))) +
             (std::get<1>(each.param) == plan::TransportKind::direct ? "_direct" : "_libpq");
    });

}  // namespace
}  // namespace pgconc::engine
