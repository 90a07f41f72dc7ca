#include <gmock/gmock.h>

#include "pgconc/analysis/baseline.hpp"
#include "pgconc/report/report.hpp"
#include "samples.hpp"

namespace pgconc::report {
namespace {

using namespace std::chrono_literals;
using results::Cell;
using results::Results;
using results::Status;
using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

const Axes one_level = {{"isolation", {"serializable"}}};

Axes with(Axes axes, const Axes& more) {
  axes.insert(more.begin(), more.end());
  return axes;
}

/// The report's lines with single spaces, from a terminal too wide to wrap them.
Strings lines_of(const Results& results) {
  Strings lines;
  for (const std::string& line : split(render(results, Format::table, {false, 500, true}), '\n')) {
    lines.push_back(one_line(line));
  }
  return lines;
}

std::string text_of(const Results& results) {
  return join(lines_of(results), "\n");
}

TEST(TextReport, GivesEachLevelATableAndThenRatiosToTheWeakest) {
  EXPECT_THAT(lines_of(measured({product_of({"insert"}, {{"threads", counts({800})}})})),
              IsSupersetOf({"Target throwaway PostgreSQL 15.18, fsync on, 0.40 ms a flush",
                            "read committed", "task time ms tps p50 ms p99 ms retries check",
                            "insert 800 ±5% 1,000 801 816 0 ok", "serializable",
                            "insert 2,400 ±5% 333 2,399 2,448 0 ok",
                            "throughput against read committed", "insert ~ 3.0× slower"}));
}

TEST(TextReport, SaysWhatIsSimulatedAndWhatWasMeasured) {
  const Axes axes = {{"rtt", counts({0, 10})}, {"flush_latency", {1.2}}};
  Results results = measured({product_of({"insert"}, with(one_level, axes))});
  results.cells[0].flush_ms = 1.21;
  results.cells[1].flush_ms = 1.25;
  results.cells[1].rtt_ms = 10.2;
  EXPECT_THAT(
      lines_of(results),
      IsSupersetOf({"Network simulated: a relay adds 10 ms to a round trip; measured 10.2 ms",
                    "Disk simulated: at least 1.2 ms a flush; measured 1.21 to 1.25 ms a flush"}));
  results.cells[1].relay_lag_ms = 3;
  EXPECT_THAT(text_of(results), HasSubstr("10.2 ms, and up to 3.00 ms more under load"));
}

TEST(TextReport, PutsNoCapAfterEveryCap) {
  const Axes axes = {{"flush_iops", counts({0, 2000, 500})}};
  EXPECT_THAT(text_of(measured({product_of({"insert"}, with(one_level, axes))})),
              testing::ContainsRegex("500[^|]*2,000[^|]*no cap"));
}

TEST(TextReport, ComparesWithTheWeakestLevelWhicheverRanFirst) {
  const Axes axes = {{"isolation", {"serializable", "repeatable_read"}}};
  EXPECT_THAT(text_of(measured({product_of({"a"}, axes)})),
              HasSubstr("against repeatable read\ntask serializable\na 3.0× slower"));
}

TEST(TextReport, DoesNotCallALevelFasterForFailingItsTransactions) {
  Results results =
      measured({product_of({"a"}, {{"isolation", {"read_committed", "serializable"}}})},
               [](const Cell&) { return 100; });
  Cell& failing = results.cells[1];
  failing.runs.clear();
  for (const double time : {49, 50, 51}) {
    results::Measurement measurement = measurement_of(failing, time);
    measurement.run.committed = 10;
    measurement.run.failed = 90;
    measurement.run.tps = 10'000 / time;
    add_run(failing, measurement);
  }
  EXPECT_THAT(lines_of(results), Contains("a 5.0× slower"));
  EXPECT_THAT(text_of(results), HasSubstr("a >50.0 ±5% 200 >51.1 >102 0 270"));
}

TEST(TextReport, LevelsSideBySideHaveTheRatiosAndVerdictsOfABaseline) {
  // From no difference to a clear one, by way of some that would be clear alone.
  const Strings tasks = {"0", "2", "4", "5", "6", "7", "8", "10", "12", "20"};
  Results results =
      measured({product_of(tasks, {{"isolation", {"read_committed", "serializable"}}})},
               [](const Cell& cell) {
                 return cell.isolation == "serializable" ? 100 + std::stod(cell.task) : 100;
               });
  const Strings lines = lines_of(results);
  analysis::apply_baseline(results, {"isolation", "read_committed"});
  int clear = 0;
  int clear_only_alone = 0;
  for (const Cell& cell : results.cells) {
    if (!cell.against_baseline || cell.task == "0") continue;
    const results::Change& change = *cell.against_baseline;
    const bool is_clear = analysis::is_clear(change);
    clear += is_clear ? 1 : 0;
    clear_only_alone += !is_clear && change.p < 0.05 ? 1 : 0;
    EXPECT_THAT(lines,
                Contains(cell.task + " " +
                         (is_clear ? with_commas(1 / change.ratio.value(), 2) + "× slower" : "~")));
  }
  EXPECT_GT(clear, 0);
  EXPECT_GT(clear_only_alone, 0);
}

TEST(TextReport, SaysWhichLoadModelRan) {
  const auto load_of = [](const Axes& axes, std::optional<Duration> duration = {}) {
    plan::Product product = product_of({"a"}, axes);
    product.limits.duration = duration;
    return lines_of(measured({product}))[1];
  };
  EXPECT_EQ(
      load_of({{"threads", counts({100, 1600})}}),
      "Load closed loop: 100 to 1,600 threads share 10 connections, 1 transaction each, 3 runs");
  EXPECT_EQ(
      load_of({{"clients", counts({8})}}, 30s),
      "Load closed loop: 8 clients on an event loop (1 thread, 8 connections), for 30s, 3 runs");
  EXPECT_THAT(load_of({{"rate", counts({5000})}}, 1s),
              HasSubstr("open loop: Poisson arrivals at 5,000 a second;"));
}

TEST(TextReport, PutsASweepInTheColumnsAndOtherAxesInTheLabels) {
  const Axes axes = {{"threads", counts({400, 100, 200})}, {"protocol", {"simple", "extended"}}};
  EXPECT_THAT(lines_of(measured({product_of({"a", "b"}, with(one_level, axes))})),
              IsSupersetOf({"serializable: time ms by threads", "task protocol 100 200 400 check",
                            "b extended 300 ±5% 600 ±5% 1,200 ±5% ok"}));
}

TEST(TextReport, KeepsATaskThatIgnoresTheSweep) {
  const Axes axes = with(one_level, {{"define.n", counts({1, 2})}});
  EXPECT_THAT(lines_of(measured({product_of({"insert", "b"}, axes)})),
              IsSupersetOf({"serializable: measures by n", "b tps 333 333",
                            "insert 300 ±5% 333 300 306 0 ok"}));
}

TEST(TextReport, NamesAVariantWithoutTheAxesThatItFixes) {
  const Results results =
      measured({product_of({"a"}, with(one_level, {{"threads", counts({10})}}), "few"),
                product_of({"a"}, with(one_level, {{"threads", counts({90})}}), "many")});
  EXPECT_EQ(describe_cell(results, results.cells[1]), "many, a");
  EXPECT_THAT(lines_of(results), Contains("Variant many: 90 threads"));
}

TEST(TextReport, ShowsSettingsAndConditionsThatAreNotTheDefault) {
  Results results = measured({product_of({"a", "b"}, with(one_level, {{"rows", counts({5})}}))});
  for (Cell& cell : results.cells) cell.settings["work_mem"] = "1MB";
  results.cells[1].settings["enable_seqscan"] = "off";
  EXPECT_THAT(lines_of(results),
              IsSupersetOf({"With 5 rows, work_mem=1MB", "b 300 ±5% 333 300 306 0 ok [1]",
                            "[1] b: runs with enable_seqscan=off"}));
}

TEST(TextReport, ShowsTroubleOnlyWhereItOccursEvenInAWideSweep) {
  Results results =
      measured({product_of({"a", "b", "c", "d"}, with(one_level, {{"threads", counts({1, 2})}}))});
  EXPECT_THAT(text_of(results), Not(HasSubstr("failed")));
  Cell& cell = results.cells[3];
  cell.summary.failed = 7;
  cell.summary.anomalies = 4;
  cell.errors = {{"23505", 7, "duplicate key"}};
  cell.checks = {{"sum", false, "5, not 6"}};
  EXPECT_THAT(
      lines_of(results),
      IsSupersetOf({"b 3.00 ±5% !6.00 ±5% FAILED [1,2]", "b anomalies - 4", "b failed 0 !7",
                    "[1] Check failed in b, 2 threads. Expected: sum. Found: 5, not 6",
                    "[2] b, 2 threads: 7 transactions failed with SQLSTATE 23505: duplicate key",
                    "A check failed in 1 of 8 cells.",
                    "Anomalies damaged the data in 1 of 8 cells."}));
}

TEST(TextReport, GivesReasonsAndNoFiguresForCellsThatDidNotRun) {
  Results results = planned({product_of({"a", "b", "c", "d"}, one_level)});
  add_run(results.cells[0], measurement_of(results.cells[0], 50));
  results.cells[0].status = Status::interrupted;
  results.cells[1].status = Status::failed;
  results.cells[1].error = "the server went away";
  results.cells[2].status = Status::skipped;
  results.cells[2].error = "it cannot be";
  EXPECT_THAT(lines_of(results),
              IsSupersetOf({"a 50.0 2,000 50.0 50.0 0 interrupted [1]", "b - - - - - error [2]",
                            "[1] a: interrupted after 1 run",
                            "[2] b: stopped by an error: the server went away",
                            "[3] c: skipped: it cannot be", "[4] d: not run",
                            "INCOMPLETE: 3 of 4 cells did not finish."}));
}

TEST(TextReport, GivesAFindingOnceForAWholeSweep) {
  Results results = measured({product_of({"a"}, with(one_level, {{"threads", counts({1, 2})}}))});
  results.cells[0].findings = {{"hot_row", "2 retries.", "pgconc list", "", 2}};
  results.cells[1].findings = {{"hot_row", "9 retries.", "pgconc list", "", 9}};
  EXPECT_THAT(lines_of(results),
              Contains("[1] a, 2 threads: 9 retries. Likewise a, 1 thread. Try: pgconc list"));
  EXPECT_THAT(text_of(results), Not(HasSubstr("2 retries")));
}

TEST(TextReport, BreaksALongCommandOnlyOutsideItsQuotes) {
  Results results = measured({product_of({"a"}, one_level)});
  const std::string file = "--file 'it'\\''s" + std::string(60, 'x') + " -y.sql'";
  results.cells[0].findings = {{"hot_row", "Slow.", "pgconc --dbname bookshop " + file}};
  EXPECT_THAT(render(results, Format::table),
              HasSubstr("Try: pgconc --dbname bookshop \\\n         " + file + "\n"));
}

TEST(TextReport, CountsAStatementByItsTimings) {
  Results results = measured({product_of({"a"}, one_level)});
  results::Part& statement = results.cells[0].statements.emplace_back();
  statement.name = "SELECT\n  1";
  statement.retries = 5;
  statement.latency.record(2ms);
  statement.latency.record(2ms);
  EXPECT_THAT(lines_of(results), Contains("SELECT 1 2 2.00 2.00 2.00 5 0"));
}

TEST(TextReport, GivesTheMixOfAWideSweepAtItsLastValueOnly) {
  Results results = measured({product_of({"a", "b", "c", "mix"}, {{"threads", counts({1, 2})}})});
  for (Cell& cell : results.cells) {
    if (cell.task != "mix") continue;
    cell.scripts.resize(2);
    cell.scripts[1].name = "write.sql";
    cell.scripts[1].retries = 10 * cell.threads;
  }
  EXPECT_THAT(lines_of(results),
              IsSupersetOf({"scripts of mix, 2 threads", "serializable write.sql 0 - - - 20 0"}));
  EXPECT_THAT(text_of(results), Not(HasSubstr("- 10 0")));
}

TEST(PlanReport, CountsOnlyTheCellsThatWillRun) {
  Results results = planned({product_of({"a", "b"}, one_level)});
  results.cells[1].status = Status::skipped;
  results.cells[1].error = "it cannot be";
  const std::string text = one_line(render(plan_document(results), Format::table));
  EXPECT_THAT(text, HasSubstr("Plan 1 cell to run, 3 runs in all"));
  EXPECT_THAT(text, HasSubstr("b serializable 100 100 10 skipped [1] [1] it cannot be"));
}

}  // namespace
}  // namespace pgconc::report
