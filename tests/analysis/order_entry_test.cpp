#include "pgconc/analysis/order_entry.hpp"

#include <gmock/gmock.h>

#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace std::chrono_literals;
using results::Cell;

/// A hundred transactions of each kind, all in 10 ms.
Cell paced(std::int64_t scale, double nopm_each, const char* style = "function") {
  Cell cell = samples::cell("tpcc", {1}, {{"scale", scale}, {"pacing", "on"}, {"style", style}});
  cell.runs.front().new_orders.emplace().nopm = nopm_each * static_cast<double>(scale);
  for (const char* name : {"new_order", "payment", "order_status", "delivery", "stock_level"}) {
    results::Part& kind = cell.scripts.emplace_back();
    kind.name = name;
    kind.latency.record(10ms, 100);
  }
  return cell;
}

Cell slowed(Cell cell, std::size_t kind, Duration latency, std::int64_t percent) {
  cell.scripts[kind].latency.clear();
  cell.scripts[kind].latency.record(10ms, 100 - percent);
  cell.scripts[kind].latency.record(latency, percent);
  return cell;
}

results::OrderEntry entry_of(const Cell& cell) {
  results::Results results = samples::results_of({cell});
  assess_order_entry(results);
  EXPECT_TRUE(results.largest_sustained.empty());
  return results.cells.front().order_entry.value();
}

TEST(OrderEntry, EfficiencyIsForPacedCellsAlone) {
  EXPECT_THAT(entry_of(paced(10, 6.43)).efficiency, testing::Optional(testing::DoubleEq(0.5)));
  Cell flat_out = paced(10, 500);
  flat_out.conditions.set("pacing", "off");
  EXPECT_EQ(entry_of(flat_out).nopm.value().mean, 5'000);
  EXPECT_EQ(entry_of(flat_out).efficiency, std::nullopt);
  EXPECT_EQ(entry_of(flat_out).sustained, std::nullopt);
}

TEST(OrderEntry, NopmHasAsWideAnIntervalAsThroughputWhereRunsStopWhenPrecise) {
  Cell cell = samples::cell("tpcc", {90, 100, 110});
  for (results::Run& run : cell.runs) run.new_orders.emplace().nopm = run.tps;
  results::allow_for_stopping(cell);
  EXPECT_NEAR(entry_of(cell).nopm.value().margin().value(), 35.83, 0.01);
  EXPECT_EQ(entry_of(cell).nopm.value().margin(), cell.summary.tps.value().margin());
}

TEST(OrderEntry, ASizeIsSustainedWithinTheFloorAndEachLimit) {
  EXPECT_EQ(entry_of(paced(10, 9.01)).sustained, true);
  EXPECT_EQ(entry_of(paced(10, 8.99)).sustained, false);
  for (std::size_t kind = 0; kind < 5; ++kind) {
    EXPECT_EQ(entry_of(slowed(paced(10, 12), kind, 21s, 9)).sustained, true);
    EXPECT_EQ(entry_of(slowed(paced(10, 12), kind, 21s, 11)).sustained, false);
    EXPECT_EQ(entry_of(slowed(paced(10, 12), kind, 6s, 50)).sustained, kind == 4);
    EXPECT_EQ(entry_of(slowed(paced(10, 12), kind, 4s, 50)).sustained, true);
  }
}

TEST(OrderEntry, QuickFailuresAndFailedChecksAreNoPass) {
  Cell failing = paced(10, 12);
  failing.scripts[3].failed = 11;
  EXPECT_EQ(entry_of(failing).sustained, false);
  EXPECT_EQ(entry_of(samples::with_failed_check(paced(10, 12))).sustained, false);
}

TEST(OrderEntry, ThereIsNoVerdictWithoutEveryKindAndEveryRun) {
  Cell brief = paced(10, 12);
  brief.scripts[2].latency.clear();
  EXPECT_EQ(entry_of(brief).sustained, std::nullopt);
  EXPECT_EQ(entry_of(samples::ended(paced(10, 12), results::Status::interrupted)).sustained,
            std::nullopt);
}

TEST(OrderEntry, EachSweepNamesItsLargestSustainedSize) {
  results::Results results =
      samples::results_of({paced(40, 5), paced(20, 12), paced(10, 12), paced(10, 5, "pipeline"),
                           paced(20, 5, "pipeline")});
  assess_order_entry(results);
  ASSERT_EQ(results.largest_sustained.size(), 2);
  EXPECT_EQ(results.largest_sustained[0].cell, 1);
  EXPECT_EQ(results.largest_sustained[1].cell, std::nullopt);
  EXPECT_EQ(results.largest_sustained[1].conditions.text("style"), "pipeline");
}

}  // namespace
}  // namespace pgconc::analysis
