#include "pgconc/analysis/parts.hpp"

#include <gmock/gmock.h>

#include "pgconc/analysis/baseline.hpp"
#include "pgconc/analysis/gate.hpp"
#include "pgconc/analysis/precision.hpp"
#include "pgconc/results/json.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using results::Part;
using results::Verdict;

/// Two variants with the same throughput.
results::Results variants(const std::vector<Part>& before, const std::vector<Part>& after,
                          std::vector<Part> results::Cell::*list = &results::Cell::scripts) {
  results::Results made = results_of({cell("a", steady(1000), {{"variant", "old"}}),
                                      cell("a", steady(1000), {{"variant", "new"}})});
  made.cells[0].*list = before;
  made.cells[1].*list = after;
  made.baseline = {"variant", "old"};
  made.gate = {{0.1}};
  return made;
}

Gate::Outcome outcome_of(const results::Results& results) {
  return baseline_gate(results).value().outcome;
}

std::vector<PartMatch> parts_of(const results::Results& results) {
  return compare_with_baseline(results, results.baseline.value()).matches.at(0).parts;
}

Part planned(Part made, const std::string& index, std::int64_t buffers) {
  made.of_cell.plan = index.empty() ? "Seq Scan on users" : "Index Scan using " + index;
  made.of_cell.scans = {{"users", index}};
  made.of_cell.buffers = buffers;
  return made;
}

TEST(Parts, ARareScriptThatSlowedFailsTheGateThoughThroughputHeld) {
  results::Results results =
      variants({part("base/main.sql", steady(1)), part("base/login.sql", steady(1), 3)},
               {part("login.sql", steady(50), 3), part("main.sql", steady(1))});
  const Gate gate = baseline_gate(results).value();
  EXPECT_EQ(gate.outcome, Gate::Outcome::failed);
  ASSERT_EQ(gate.slowed_parts.size(), 1U);
  EXPECT_EQ(gate.slowed_parts[0].name(), "login.sql");
  apply_baseline(results, results.baseline.value());
  const auto saved = results::from_json(results::to_json(results), "file").cells[1].scripts;
  EXPECT_NEAR(saved[0].of_cell.against_baseline.value().ratio.value(), 0.02, 1e-9);
  EXPECT_EQ(saved[1].of_cell.against_baseline.value().verdict, Verdict::no_clear_change);
}

TEST(Parts, AScriptThatRanTooSeldomIsNotCalledUnchanged) {
  const auto results = variants({part("a.sql", steady(1), 2)}, {part("a.sql", steady(1), 2)});
  EXPECT_EQ(parts_of(results)[0].change.verdict, Verdict::too_few_runs);
  EXPECT_EQ(parts_of(results)[0].change.remark, "ran only 10 times");
  EXPECT_EQ(runs_lacking(results.cells[0], true), 10);
  EXPECT_EQ(runs_lacking(results.cells[0], false), 0);
}

TEST(Parts, OneThatReadsFarMoreAndCannotBeJudgedLeavesTheGateUndecided) {
  auto results = variants({part("a.sql", {1}, 1)}, {part("a.sql", {40}, 1)});
  EXPECT_EQ(outcome_of(results), Gate::Outcome::passed);
  results.cells[0].statements = {planned({{}, "a.sql:2 SELECT 1"}, "users_email", 3)};
  results.cells[1].statements = {planned({{}, "a.sql:5 SELECT 1"}, "", 640)};
  EXPECT_EQ(outcome_of(results), Gate::Outcome::undecided);
  EXPECT_EQ(describe_new_plan(parts_of(results)[1]),
            "a.sql:5 now scans users; it used users_email. 3 buffers became 640.");
}

TEST(Parts, AWaitThatOnlyMovedToAnotherStatementIsNoRegression) {
  const auto with = [](double read, double write) {
    return variants(
        {part("a.sql:1 SELECT", steady(1)), part("a.sql:2 UPDATE", steady(9))},
        {part("a.sql:1 SELECT FOR UPDATE", steady(read)), part("a.sql:2 UPDATE", steady(write))},
        &results::Cell::statements);
  };
  EXPECT_EQ(parts_of(with(9, 1))[0].change.verdict, Verdict::slower);
  EXPECT_EQ(outcome_of(with(9, 1)), Gate::Outcome::passed);
  EXPECT_EQ(outcome_of(with(9, 9)), Gate::Outcome::failed);
}

TEST(Parts, MoreClientsAreNoSlowerScript) {
  auto results = variants({part("a.sql", steady(1))}, {part("a.sql", steady(2))});
  results.cells[1].clients = 20;
  EXPECT_EQ(parts_of(results)[0].change.verdict, Verdict::not_compared);
  EXPECT_EQ(outcome_of(results), Gate::Outcome::passed);
}

}  // namespace
}  // namespace pgconc::analysis
