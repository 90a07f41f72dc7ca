#include <gmock/gmock.h>

#include "pgconc/report/report.hpp"
#include "samples.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Results;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const Strings classic_tasks = {"simple_insert",
                               "update_single_row",
                               "update_random_row",
                               "update_random_row_indexed",
                               "select_single",
                               "select_many",
                               "select_for_update_single_row",
                               "select_for_update_many_rows",
                               "select_for_update_skip_locked",
                               "select_for_update_skip_locked_many",
                               "select_for_update_all_fk",
                               "select_for_update_with_fk"};

/// Serializable makes one task 4.4 times as slow, and another 1.6 times.
double classic_time(const Cell& cell) {
  const std::map<std::string, double> costs = {{"update_random_row", 4.4},
                                               {"update_single_row", 1.6}};
  const bool pays = cell.isolation == "serializable" && costs.count(cell.task) > 0;
  return static_cast<double>(cell.clients) * (pays ? costs.at(cell.task) : 1);
}

std::string summary_of(const Results& results) {
  return render(results, Format::table, {false, 80});
}

/// With single spaces.
Strings summary_lines(const Results& results) {
  Strings lines = split(summary_of(results), '\n');
  for (std::string& line : lines) {
    EXPECT_LE(character_count(line), 80U) << line;
    line = one_line(line);
  }
  return lines;
}

std::string first_five_lines(const Results& results) {
  const Strings lines = summary_lines(results);
  return one_line(join({lines.begin(), lines.begin() + 5}, " "));
}

TEST(Summary, StartsWithWhatTheStrongestLevelCostsAndWhere) {
  const Results results =
      measured({product_of(classic_tasks, {{"threads", counts({800})}})}, classic_time);
  EXPECT_THAT(first_five_lines(results),
              HasSubstr("Serializable is slower than read committed in 2 of 12 tasks: "
                        "update_random_row (4.4×), update_single_row (1.6×)."));
  const Strings lines = summary_lines(results);
  EXPECT_THAT(lines, Contains("update_random_row 800 ±5% 800 ±5% 3,520 ±5% 4.4× slower"));
  EXPECT_THAT(lines, Contains("select_for_update_skip_locked_many 800 ±5% 800 ±5% 800 ±5%"));
  EXPECT_THAT(lines, Contains("More: pgconc report --details, or pgconc report -o report.html"));
}

TEST(Summary, GivesALargeSweepOneTableWithARowForEachLevelThatDiffers) {
  const Axes axes = {{"threads", counts({100, 200, 400, 800, 1600})}};
  const Results results = measured({product_of(classic_tasks, axes)}, classic_time);
  const Strings lines = summary_lines(results);
  EXPECT_THAT(first_five_lines(results), HasSubstr("update_random_row (up to 4.4×)"));
  EXPECT_THAT(lines, Contains("update_random_row 100 200 400 800 1,600 ±5%"));
  EXPECT_THAT(lines, Contains("└ serializable: up to 4.4× slower 440 880 1,760 3,520 7,040 ±5%"));
  EXPECT_THAT(lines, Contains(testing::StartsWith("task ")).Times(1));
  EXPECT_THAT(lines, Contains(testing::StartsWith("└")).Times(2));
}

TEST(Summary, GivesAPoolSweepOneTableInTheOrderOfItsSizes) {
  const Axes axes = {{"connections", counts({8, 2, 4})}, {"isolation", {"serializable"}}};
  EXPECT_THAT(one_line(summary_of(measured({product_of({"a"}, axes)}))),
              HasSubstr("a, serializable connections time ms tps p50 ms p99 ms retries 2 300 ±5% "
                        "333 300 306 0 4 300"));
}

TEST(Summary, ShowsOneLevelsCostInRetriesAndThreeFindings) {
  Results results = measured(
      {product_of(classic_tasks, {{"threads", counts({800})}, {"isolation", {"serializable"}}})});
  results.cells[2].summary.retries = 5 * results.cells[2].summary.committed;
  for (std::size_t i = 0; i < 5; ++i) {
    const std::string id = std::to_string(i);
    results.cells[i].findings = {{id, "Long " + id, "pgconc list " + id, "", 0, "Short " + id}};
  }
  EXPECT_THAT(
      first_five_lines(results),
      HasSubstr(
          "Serializable costs retries in 1 of 12 tasks: 5.0 per commit in update_random_row."));
  const Strings lines = summary_lines(results);
  EXPECT_THAT(lines, Contains("task time ms tps p50 ms p99 ms retries"));
  EXPECT_THAT(lines, Contains("[1] simple_insert: Short 0 Try: pgconc list 0"));
  EXPECT_THAT(lines, Contains("[3] update_random_row: Short 2"));
  EXPECT_THAT(summary_of(results), Not(HasSubstr("[4]")));
  EXPECT_THAT(render(results, Format::table, {false, 80, true}),
              HasSubstr("[5] select_single: Long 4"));
}

TEST(Summary, SaysHowLittleRunsThatFoundNothingCouldHaveFound) {
  const Results results = measured({product_of({"a"}, {})}, [](const Cell&) { return 100; });
  EXPECT_THAT(one_line(summary_of(results)),
              testing::ContainsRegex(
                  "Serializable is not clearly slower or faster than read committed, though "
                  "these runs could miss a slowdown of [0-9.]+%"));
  EXPECT_THAT(summary_of(results), Not(HasSubstr("×")));
}

TEST(Summary, HidesNoTroubleInALargeSweep) {
  Results results =
      measured({product_of(classic_tasks, {{"threads", counts({1, 2, 4})}})}, classic_time);
  std::vector<Cell*> middle;
  for (Cell& cell : results.cells) {
    if (cell.isolation == "repeatable_read" && cell.threads == 2) middle.push_back(&cell);
  }
  middle[0]->checks = {{"sum", false, "5, not 6"}};
  middle[4]->summary.anomalies = 3;
  middle[5]->errors = {{"23505", 7, "duplicate key"}};
  middle[6]->notes = {"the runs are not independent"};
  const std::string text = one_line(summary_of(results));
  for (const char* words :
       {"A check failed in 1 of 108 cells. That was at repeatable read.",
        "Expected: sum. Found: 5, not 6", "└ repeatable read 1.00 !2.00 4.00",
        "└ repeatable read 1.00 †2.00 4.00", "7 transactions failed with SQLSTATE 23505",
        "the runs are not independent"}) {
    EXPECT_THAT(text, HasSubstr(words));
  }
  EXPECT_THAT(text, Not(HasSubstr("Every check passed")));
}

TEST(Summary, CountsTheTransactionsThatNeverStarted) {
  Results results = measured({product_of({"a"}, {{"isolation", {"serializable"}}})});
  results.cells[0].summary.backlog = 1'168'000;
  EXPECT_THAT(one_line(summary_of(results)),
              HasSubstr("The server could not keep up: 1,168,000 transactions never started."));
}

TEST(Summary, PrintsNoRatioForACellThatFailedItsCheckInAnyFormat) {
  Results results =
      measured({product_of({"a"}, {{"isolation", {"read_committed", "serializable"}}})},
               [](const Cell& cell) { return cell.isolation == "serializable" ? 167 : 1; });
  EXPECT_THAT(summary_of(results), HasSubstr("167× slower"));
  results.cells[1].checks = {{"sum", false}};
  for (const Format format : {Format::table, Format::markdown, Format::html}) {
    EXPECT_THAT(render(results, format, {false, 80, true}), Not(HasSubstr("×")));
  }
}

TEST(Summary, AddsUpTheWaitsThatMeanTheSame) {
  Results results = measured({product_of({"a"}, {{"isolation", {"serializable"}}})});
  results::Observation& observed = results.cells[0].observed;
  observed.sampling.polls = 100;
  observed.waits = {{"Client", "ClientRead", 400, 0.4},
                    {"Lock", "tuple", 350, 0.35},
                    {"Lock", "transactionid", 250, 0.25}};
  EXPECT_THAT(summary_of(results), HasSubstr("row lock 60%"));
  EXPECT_THAT(one_line(render(results, Format::table, {false, 80, true})),
              HasSubstr("Lock tuple 350 35.0 row lock"));
}

TEST(Summary, KeepsTheTableOfAStatementThatItShortens) {
  Results results = measured({product_of({"a"}, {{"isolation", {"serializable"}}})});
  results.cells[0].statements.emplace_back().name =
      "pay.sql:3 SELECT extract(day FROM placed), " + std::string(90, 'c') +
      " FROM Shop.\"Orders\" WHERE id = :id FOR UPDATE OF o";
  EXPECT_THAT(summary_lines(results),
              Contains(testing::ContainsRegex("^pay.sql:3 SELECT.*… FROM Shop.\"Orders\"…")));
}

TEST(Summary, NeverCutsTwoStatementsToLookAlike) {
  Results results = measured({product_of({"insert"}, {{"isolation", {"serializable"}}})});
  for (const char* name : {"load", "save"}) {
    results::Part& part = results.cells[0].statements.emplace_back();
    part.name = std::string("post_api_v2_customers_addresses_") + name +
                "_billing.sql:3 SELECT id, street, city FROM customer_addresses WHERE id = :id";
    part.latency.record(std::chrono::milliseconds(1));
  }
  for (const std::size_t width : {60, 80}) {
    EXPECT_THAT(render(results, Format::table, {false, width}),
                testing::AllOf(HasSubstr("load"), HasSubstr("save")));
  }
}

TEST(Summary, LeadsWithTheWorstChangeEvenIfItIsOneOfLatency) {
  Results results = measured(
      {product_of({"insert"},
                  {{"isolation", {"serializable"}}, {"protocol", {"prepared", "simple"}}})},
      [](const Cell& cell) { return cell.conditions.text("protocol") == "simple" ? 150 : 100; });
  for (results::Run& run : results.cells[1].runs) run.latency_ms.value().p99 *= 20;
  results.baseline = {"protocol", "prepared"};
  const std::string text = one_line(render(results, Format::table, {false, 500}));
  ASSERT_THAT(text, HasSubstr("1.50× slower than"));
  EXPECT_LT(text.find("p99 latency rose"), text.find("1.50× slower than"));
}

TEST(Summary, InMarkdownComesBeforeTheFoldedDetails) {
  const std::string text = render(measured({product_of({"a"}, {})}), Format::markdown);
  EXPECT_THAT(text, testing::StartsWith("Serializable is 3.0× slower than read committed."));
  EXPECT_GT(text.find("### throughput against read committed"), text.find("<details>"));
  EXPECT_THAT(text, testing::EndsWith("</details>\n"));
}

}  // namespace
}  // namespace pgconc::report
