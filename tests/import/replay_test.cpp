#include <fmt/core.h>
#include <gmock/gmock.h>

#include "history/log_texts.hpp"
#include "import/mix/mix.hpp"

namespace pgconc::import {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// A log that is written line by line, in any order of time.
class WrittenLog {
 public:
  /// `id` stands in the prefix, after the PID.
  void add(std::int64_t milliseconds, int process, const std::string& message,
           const std::string& id = {}) {
    lines_.emplace(milliseconds,
                   fmt::format("{}.{:03} [{}] {}LOG:  {}\n", 1'740'000'000 + milliseconds / 1000,
                               milliseconds % 1000, process, id.empty() ? "" : id + " ", message));
  }
  /// After the last line.
  void send(int process, const Strings& statements) {
    const std::int64_t time = lines_.empty() ? 0 : lines_.rbegin()->first + 100;
    for (const std::string& sql : statements) add(time, process, "statement: " + sql + ";");
  }
  /// Reads at `start`, and commits `length` later.
  void count(std::int64_t start, int process, std::int64_t length) {
    add(start, process, "statement: BEGIN");
    add(start, process, "statement: SELECT n FROM t WHERE id = 1");
    add(start + length, process, "statement: UPDATE t SET m = m + 1 WHERE id = 1");
    add(start + length, process, "statement: COMMIT");
  }

  Benchmark import(std::optional<double> share = {}) const {
    std::string text;
    for (const auto& line : lines_) text += line.second;
    LogOptions options;
    options.share = share;
    const auto read = [&](const auto& sink) { return history::read_texts({text}, options, sink); };
    return make_benchmark(make_mix(options, read), "test", nullptr);
  }

 private:
  std::multimap<std::int64_t, std::string> lines_;
};

std::string file_of(const Benchmark& benchmark, const std::string& name) {
  for (const File& file : benchmark.files) {
    if (file.name == name) return file.text;
  }
  return {};
}

std::string first_script(const Benchmark& benchmark) {
  return file_of(benchmark, benchmark.scripts.front().name);
}

/// Sixty times two statements before one Sync. `id` is given the batch and the place in it.
Benchmark of_batches(const std::function<std::string(int, int)>& id) {
  WrittenLog log;
  for (int batch = 1; batch <= 60; ++batch) {
    log.add(batch, 1, fmt::format("execute a: DELETE FROM a WHERE id = {}", batch), id(batch, 0));
    log.add(batch, 1, fmt::format("execute b: DELETE FROM b WHERE id = {};", -batch), id(batch, 1));
  }
  return log.import();
}

TEST(Replay, ABatchIsOneTransaction) {
  for (const Benchmark& benchmark :
       {of_batches([](int batch, int) { return fmt::format("3/{}", batch); }),
        of_batches([](int batch, int place) { return std::to_string(place * (700 + batch)); })}) {
    ASSERT_EQ(benchmark.scripts.size(), 1U);
    EXPECT_EQ(benchmark.scripts[0].transactions, 60);
    EXPECT_THAT(first_script(benchmark), testing::ContainsRegex("BEGIN;.*FROM a.*FROM b.*COMMIT;"));
    EXPECT_THAT(benchmark.warnings, Not(Contains(HasSubstr("Batches"))));
  }
}

TEST(Replay, StatementsWithIdsOfTheirOwnAreNoBatch) {
  const Benchmark benchmark =
      of_batches([](int batch, int place) { return fmt::format("3/{}", 2 * batch + place); });
  EXPECT_THAT(first_script(benchmark), Not(HasSubstr("BEGIN")));
  EXPECT_THAT(benchmark.warnings, Not(Contains(HasSubstr("Batches"))));
}

TEST(Replay, SaysThatBatchesCannotBeSeenWithNoIds) {
  EXPECT_THAT(of_batches([](int, int) { return ""; }).warnings,
              Contains(HasSubstr("Batches cannot be seen")));
}

TEST(Replay, OnlyALevelAboveTheDefaultStaysInTheScript) {
  for (const auto& [level, begin] : {std::pair("READ COMMITTED", "BEGIN;"),
                                     {"SERIALIZABLE", "BEGIN ISOLATION LEVEL SERIALIZABLE;"}}) {
    WrittenLog log;
    log.send(1, {fmt::format("BEGIN ISOLATION LEVEL {}", level), "TABLE t", "COMMIT"});
    log.send(1, {"BEGIN", fmt::format("SET TRANSACTION ISOLATION LEVEL {}", level), "TABLE t",
                 "COMMIT"});
    log.send(1,
             {fmt::format("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {}", level),
              "BEGIN", "TABLE t", "COMMIT"});
    const Benchmark benchmark = log.import();
    EXPECT_EQ(benchmark.scripts.size(), 1U);
    EXPECT_THAT(first_script(benchmark), HasSubstr(begin));
  }
}

TEST(Replay, ATransactionHasItsSessionsOwnSettings) {
  WrittenLog log;
  log.send(1, {"SET app.tenant = 'a'", "TABLE t"});
  log.send(2, {"SELECT set_config('app.tenant', 'b', false)", "TABLE t"});
  log.send(1, {"BEGIN", "SET app.tenant = 'undone'", "ROLLBACK", "TABLE t"});
  log.send(2, {"BEGIN", "SET SESSION app.tenant TO c", "COMMIT", "TABLE t"});
  for (const char* reset : {"RESET app.tenant", "RESET ALL", "DISCARD ALL"})
    log.send(1, {"SET app.tenant = 'd'", reset, "TABLE u"});
  const Benchmark benchmark = log.import();
  ASSERT_EQ(benchmark.scripts.size(), 2U);
  EXPECT_THAT(file_of(benchmark, "table_u.sql"), Not(HasSubstr("set_config")));
  EXPECT_THAT(
      file_of(benchmark, "table_t.sql"),
      testing::ContainsRegex("BEGIN;\nSELECT set_config.'app.tenant', :[a-z_]+, true.;\nTABLE t"));
  const Strings values = split(trim(file_of(benchmark, "table_t.csv")), '\n');
  EXPECT_THAT(Strings(values.begin() + 1, values.end()),
              testing::UnorderedElementsAre("a", "a", "b", "c"));
}

TEST(Replay, WhatEverySessionSetsGoesIntoTheConfig) {
  WrittenLog log;
  for (const int process : {1, 2}) {
    log.send(process, {"SET search_path TO shop, 'A b'", "SET TIME ZONE 'Europe/Paris'",
                       "SET lock_timeout = 500", "SET application_name = 'x'", "TABLE t"});
  }
  log.send(3, {"SET search_path TO archive", "SET ROLE clerk", "TABLE u"});
  const Benchmark benchmark = log.import();
  EXPECT_THAT(
      file_of(benchmark, config_name),
      testing::EndsWith("[set]\nlock_timeout = \"500\"\nsearch_path = \"shop, \\\"A b\\\"\"\n"
                        "timezone = \"Europe/Paris\"\n"));
  EXPECT_THAT(file_of(benchmark, "table_t.sql"), Not(HasSubstr("BEGIN")));
  EXPECT_THAT(file_of(benchmark, "table_u.sql"),
              testing::ContainsRegex("set_config.'role'.*set_config.'search_path'"));
}

TEST(Replay, WorkThatNoScriptDoesIsNotCovered) {
  WrittenLog log;
  log.send(1, {"BEGIN", "SELECT list_items(5)", "FETCH ALL IN \"<unnamed portal 1>\"", "COMMIT"});
  log.send(1, {"BEGIN", "DECLARE c CURSOR FOR SELECT list_items(5)", "FETCH ALL IN c", "COMMIT"});
  log.send(1, {"BEGIN", "SELECT name FROM doc WHERE id = 4"});
  log.add(200, 1, "fastpath function call: \"lo_creat\" (OID 957)");
  log.send(1, {"COMMIT"});
  const Benchmark benchmark = log.import();
  EXPECT_EQ(benchmark.scripts.size(), 1U);
  Strings reasons;
  for (const OmittedOperation& each : benchmark.untested) reasons.push_back(each.reason);
  EXPECT_THAT(reasons, testing::UnorderedElementsAre(HasSubstr("cursor"), HasSubstr("fast path")));
}

TEST(Replay, AQueryOfACatalogIsWorkIfItReadsATableToo) {
  WrittenLog log;
  log.send(1, {"SELECT 1 FROM users u JOIN pg_timezone_names z ON z.name = u.zone"});
  log.send(1, {"SELECT 1 FROM pg_catalog.pg_timezone_names z, shops s WHERE z.name = s.zone"});
  log.send(1, {"WITH RECURSIVE tree(oid) AS (SELECT oid FROM pg_type) SELECT * FROM tree",
               "SELECT extract(epoch FROM backend_start) FROM pg_stat_activity",
               "SELECT 1 FROM pg_index i JOIN unnest(i.indkey) k ON a IS DISTINCT FROM b"});
  const Benchmark benchmark = log.import();
  EXPECT_EQ(benchmark.scripts.size(), 2U);
  EXPECT_EQ(benchmark.chatter, 3);
}

TEST(Replay, AQuietLogHasALowRate) {
  WrittenLog log;
  for (std::int64_t i = 0; i < 25; ++i) log.count(i * 120'000, 1, 5);
  EXPECT_EQ(log.import().rate, 0.00833);
  EXPECT_THAT(log.import().warnings, Contains(HasSubstr("--rate 0")));
}

TEST(Replay, ASampleStandsForTheWhole) {
  const auto every = [](int step) {
    WrittenLog log;
    for (int i = 0; i <= 100; ++i) {
      log.add(std::int64_t{i} * 100, 1, "duration: 0.1 ms  statement: TABLE t;",
              step > 0 ? fmt::format("3/{}", 1 + i * step) : "");
    }
    return log;
  };
  const auto hints = Contains(HasSubstr("--sampled"));
  EXPECT_THAT(every(0).import().warnings, hints);
  EXPECT_THAT(every(10).import().warnings, hints);
  EXPECT_THAT(every(1).import().warnings, Not(hints));
  EXPECT_THAT(every(10).import(0.1).warnings, Not(hints));
  EXPECT_EQ(every(10).import(0.1).rate, 101);
}

TEST(Replay, WideValuesLeaveRoomForTheKeys) {
  WrittenLog log;
  for (int id = 0; id < 3000; ++id)
    log.send(1, {fmt::format("UPDATE t SET body = '{:x<4000}' WHERE id = {}", id, id)});
  const Benchmark benchmark = log.import();
  EXPECT_EQ(split(trim(file_of(benchmark, "update_t.csv")), '\n').size(), 3001U);
  EXPECT_THAT(file_of(benchmark, "update_t.wide.csv"), HasSubstr(std::string(3990, 'x')));
  for (const File& file : benchmark.files) EXPECT_LT(file.text.size(), 3'000'000U);
}

TEST(Replay, PausesAsTheApplicationDid) {
  WrittenLog log;
  // One of them waited for a lock.
  for (std::int64_t i = 0; i < 100; ++i) log.count(i * 1000, 1, i == 50 ? 900 : 20);
  const Benchmark benchmark = log.import();
  EXPECT_THAT(first_script(benchmark), HasSubstr(";\n\\sleep 20 ms\nUPDATE"));
  EXPECT_THAT(first_script(benchmark), HasSubstr(";\nCOMMIT"));
  EXPECT_THAT(file_of(benchmark, config_name), HasSubstr("clients = 4\n"));
}

TEST(Replay, TheServersOwnTimeIsNoPause) {
  WrittenLog with_statement;
  WrittenLog alone;
  for (const auto& [sent, took, sql] :
       {std::tuple(1, 0, "BEGIN"), {1, 300, "TABLE t"}, {341, 0, "COMMIT"}}) {
    with_statement.add(sent + took, 1, fmt::format("duration: {}.0 ms  statement: {}", took, sql));
    alone.add(sent, 1, fmt::format("statement: {}", sql));
    alone.add(sent + took, 1, fmt::format("duration: {}.0 ms", took));
  }
  for (const WrittenLog& log : {with_statement, alone})
    EXPECT_THAT(first_script(log.import()), HasSubstr("TABLE t;\n\\sleep 40 ms\nCOMMIT"));
}

TEST(Replay, BurstsKeepTheirOverlap) {
  WrittenLog log;
  // Ten sessions are busy for one second in every twenty.
  for (std::int64_t i = 0; i < 500; ++i)
    log.count(i / 100 * 20'000 + i % 100 * 10, static_cast<int>(i % 10) + 1, 90);
  const Benchmark benchmark = log.import();
  EXPECT_NEAR(benchmark.rate.value_or(0), 100, 20);
  EXPECT_THAT(file_of(benchmark, config_name), HasSubstr("clients = 10\n"));
}

}  // namespace
}  // namespace pgconc::import
