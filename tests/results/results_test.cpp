#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "errors.hpp"
#include "pgconc/results/json.hpp"

namespace pgconc::results {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// Each counter is a different multiple of `unit`, so that none can stand in for another.
Counters counters_of(std::int64_t unit) {
  return {100 * unit, 2 * unit, 3 * unit, 4 * unit, 18 * unit, {5 * unit, 6 * unit, 7 * unit}};
}

std::vector<std::int64_t> listed(const Counters& counters) {
  const RetryCauses& causes = counters.retries_by_cause;
  return {counters.committed, counters.rolled_back,     counters.failed,   counters.unknown,
          counters.retries,   causes.concurrent_update, causes.dependency, causes.deadlock};
}

Measurement measurement_of(std::int64_t unit, Duration latency) {
  Measurement measurement;
  measurement.run += counters_of(unit);
  measurement.run.warmup = counters_of(10 * unit);
  measurement.run.drain = counters_of(20 * unit);
  measurement.run.elapsed_ms = 500;
  measurement.run.tps = 200 * static_cast<double>(unit);
  for (int i = 0; i < 100 * unit; ++i) measurement.histograms.latency.record(latency);
  return measurement;
}

Results sample_results() {
  Measurement measurement = measurement_of(1, 3ms);
  measurement.run.series = {{0, 250, 40, 1, 2, 1.5, std::nullopt}};
  measurement.run.anomalies = 0;
  measurement.errors = {{"23505", 3, "duplicate \"key\""}};
  measurement.scripts = {{counters_of(1), "a.sql", measurement.histograms.latency}};
  measurement.checks = {{"sums agree", false, "99 ≠ 100"}};
  Cell cell;
  cell.conditions.set("threads", std::int64_t{800});
  cell.conditions.set("rate", 0.5);
  cell.conditions.set("rows", {});
  cell.conditions.set("define.n", "7");
  cell.task = "simple_insert";
  cell.status = Status::interrupted;
  cell.settings = {{"commit_delay", "500"}};
  add_run(cell, measurement);
  add_run(cell, measurement_of(2, 1ms));
  Results results;
  results.environment.seed = INT64_MAX;
  results.targets = {{"local", true, "15.18", false, 0.4, true, {{"work_mem", "8MB"}}}};
  results.tasks = {
      {"simple_insert", "Inserts", {"interactive"}, "lost updates", {{"a.sql", "SELECT 1;\n"}}}};
  results.cells = {cell};
  return results;
}

std::string refusal_of(std::string_view text) {
  return error_from([&] { from_json(text, "r.json"); });
}

TEST(Counters, AttemptsAreEndingsAndRetries) {
  EXPECT_EQ(counters_of(1).ended(), 109);
  EXPECT_EQ(counters_of(1).attempts(), 127);
}

TEST(Counters, OverallIncludesWarmupAndDrain) {
  EXPECT_EQ(listed(measurement_of(1, 1ms).run.overall()), listed(counters_of(31)));
}

TEST(Summary, SumsTheWindowsAndPoolsTheirLatencies) {
  Cell cell;
  add_run(cell, measurement_of(1, 100ms));
  EXPECT_FALSE(cell.summary.tps->ci95);
  add_run(cell, measurement_of(3, 2ms));
  EXPECT_EQ(listed(cell.summary), listed(counters_of(4)));
  EXPECT_EQ(cell.summary.tps->mean, 400);
  EXPECT_EQ(cell.summary.elapsed_ms->mean, 500);
  // The mean of the two runs' medians would be 51.
  EXPECT_NEAR(cell.summary.latency_ms->p50, 2, 0.02);
  EXPECT_NEAR(cell.summary.latency_ms->p90, 100, 1);
  EXPECT_EQ(cell.summary.latency_ms->mean, 26.5);
  EXPECT_FALSE(cell.summary.pool_wait_ms || cell.summary.anomalies);
}

TEST(Summary, ACheckThatFailedOnceStaysFailed) {
  Cell cell;
  Measurement measurement;
  for (const Check& check : std::vector<Check>{{"sum", true, ""},
                                               {"sum", false, "first"},
                                               {"sum", false, "later"},
                                               {"sum", true, ""}}) {
    measurement.checks = {check};
    add_run(cell, measurement);
  }
  EXPECT_FALSE(cell.checks_pass());
  ASSERT_EQ(cell.checks.size(), 1U);
  EXPECT_EQ(cell.checks[0].detail, "first");
}

TEST(Summary, ErrorsAddUpByStateWithTheLargestFirst) {
  std::vector<ErrorCount> errors = {{"23505", 3, "a"}, {"22012", 2, "first"}};
  add(errors, {{"22012", 5, "later"}, {"57014", 1, "c"}});
  using testing::FieldsAre;
  EXPECT_THAT(errors, testing::ElementsAre(FieldsAre("22012", 7, "first", testing::_),
                                           FieldsAre("23505", 3, "a", testing::_),
                                           FieldsAre("57014", 1, "c", testing::_)));
}

TEST(Json, ReadsBackWhatItWrote) {
  const Results written = sample_results();
  const Results read = from_json(to_json(written), "r.json");
  EXPECT_EQ(to_json(read), to_json(written));
  const Cell& cell = read.cells.at(0);
  EXPECT_EQ(cell.conditions, written.cells[0].conditions);
  EXPECT_EQ(cell.status, Status::interrupted);
  EXPECT_EQ(listed(cell.summary), listed(counters_of(3)));
  EXPECT_EQ(listed(cell.runs.at(0).overall()), listed(counters_of(31)));
  EXPECT_EQ(cell.runs[0].anomalies, 0);
  EXPECT_EQ(cell.runs.at(1).anomalies, std::nullopt);
  EXPECT_EQ(cell.histograms.latency.count(), 300);
  EXPECT_EQ(read.environment.seed, INT64_MAX);
}

RC_GTEST_PROP(Json, NumbersKeepEveryDigit, (double tps, std::int64_t committed)) {
  Results results = sample_results();
  results.cells[0].runs[0].tps = tps;
  results.cells[0].runs[0].committed = committed;
  const auto run = from_json(to_json(results), "r.json").cells.at(0).runs.at(0);
  RC_ASSERT(run.tps == tps);
  RC_ASSERT(run.committed == committed);
}

RC_GTEST_PROP(Json, AnyBytesAreWrittenAsValidText, (const std::string& note)) {
  Results results;
  results.notes = {note};
  const std::string read = from_json(to_json(results), "r.json").notes.at(0);
  RC_ASSERT(valid_utf8_prefix(read) == read.size());
  RC_ASSERT((read == note) == (valid_utf8_prefix(note) == note.size()));
}

TEST(Json, KeysFromALaterReleaseAreIgnored) {
  EXPECT_TRUE(from_json(R"({"format":1,"complete":true,"cells":[],"new":[{}]})", "r").complete);
}

RC_GTEST_PROP(Json, AFileCutAnywhereIsCalledTruncated, ()) {
  static const std::string text = to_json(sample_results());
  const auto length = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, text.size() - 1));
  RC_ASSERT(starts_with(refusal_of(text.substr(0, length)), "r.json is truncated"));
}

TEST(Json, AForeignFileIsRefusedWithTheCause) {
  const std::vector<Refusal> cases = {
      {" \n", "r.json is empty"},
      {"task,tps\n", "not a pgconc results file"},
      {"{\"a\" 1, \"b\": 2}", "not valid JSON"},
      {"{\"a\": 1e999}", "not valid JSON"},
      {"{}", "no \"format\" number"},
      {R"({"format":2,"cells":[]})", "from a newer pgconc"},
      {R"({"format":1})", "it lacks \"cells\""},
      {R"({"format":1,"cells":[7]})", "cells[0] should be an object"}};
  for (const Refusal& bad : cases) EXPECT_THAT(refusal_of(bad.input), HasSubstr(bad.message));
}

TEST(Json, ADamagedValueIsRefusedWithItsPath) {
  const std::string text = to_json(sample_results());
  for (const std::string value : {"\"7\"", "null", "1.5", "1e300", "18446744073709551615"}) {
    EXPECT_THAT(refusal_of(replace_all(text, "\"committed\":200,", "\"committed\":" + value + ",")),
                HasSubstr("cells[0].runs[1].committed should be a whole number"));
  }
  EXPECT_THAT(refusal_of(replace_all(text, "interrupted", "fine")), HasSubstr("cells[0].status"));
}

}  // namespace
}  // namespace pgconc::results
