#include "pgconc/analysis/change.hpp"

#include <gmock/gmock.h>

#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using results::Cell;
using results::Change;
using results::Status;
using results::Verdict;

Change change_between(const Cell& before, const Cell& after) {
  return judge({{&before, &after}}, "the old cell").front();
}

Change change_between(const Throughputs& before, const Throughputs& after) {
  return change_between(cell("a", before), cell("a", after));
}

Throughputs from_logs(Throughputs logs) {
  for (double& value : logs) value = std::exp(value);
  return logs;
}

// The two groups of R's `sleep` data, for which t.test gives p = 0.07939 and the interval
// -3.3654832 to 0.2054832.
TEST(Change, AgreesWithAPublishedWelchTest) {
  const Change change =
      change_between(from_logs({1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}),
                     from_logs({0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0}));
  EXPECT_NEAR(std::log(change.ratio.value()), -1.58, 1e-9);
  EXPECT_NEAR(std::log(change.ci95.value().low), -3.3654832, 1e-6);
  EXPECT_NEAR(std::log(change.ci95.value().high), 0.2054832, 1e-6);
  EXPECT_NEAR(change.p.value(), 0.07939, 1e-5);
  EXPECT_EQ(change.verdict, Verdict::no_clear_change);
}

Change paired_change(const Cell& before, const Cell& after) {
  return judge({{&before, &after}}, "", Pairing::by_round).front();
}

// With paired = TRUE, R gives p = 0.002833 and -2.4598858 to -0.7001142.
TEST(Change, AgreesWithAPublishedPairedTestOnlyWhereTheRoundsAreTheSame) {
  const Cell before = cell("a", from_logs({1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}));
  const Cell after = cell("a", from_logs({0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0}));
  const Change change = paired_change(in_rounds(before), in_rounds(after));
  EXPECT_NEAR(std::log(change.ci95.value().low), -2.4598858, 1e-6);
  EXPECT_NEAR(std::log(change.ci95.value().high), -0.7001142, 1e-6);
  EXPECT_NEAR(change.p.value(), 0.002833, 1e-6);
  for (const Change& unpaired :
       {paired_change(before, after), paired_change(in_rounds(before), in_rounds(after, 10)),
        change_between(in_rounds(before), in_rounds(after))}) {
    EXPECT_NEAR(unpaired.p.value(), 0.07939, 1e-5);
  }
}

/// The first three are the references of the last three. Expects each p and low end.
void expect_tests(const std::vector<Throughputs>& runs, Pairing pairing,
                  const std::vector<std::pair<double, double>>& expected) {
  std::vector<Cell> cells;
  cells.reserve(runs.size());
  for (const Throughputs& each : runs) cells.push_back(in_rounds(cell("a", each)));
  const std::vector<Change> changes =
      judge({{&cells[0], &cells[3]}, {&cells[1], &cells[4]}, {&cells[2], &cells[5]}}, "", pairing);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(changes[i].p.value(), expected[i].first, 1e-6);
    EXPECT_NEAR(changes[i].ci95.value().low, expected[i].second, 1e-6);
  }
}

// From SciPy's distributions, and a least-squares fit of cells and rounds.
TEST(Change, SharesNoiseAndDriftAsWorkedOutElsewhere) {
  expect_tests(
      {{100, 104, 97}, {510, 495, 502}, {40, 47, 36}, {88, 91, 86}, {505, 512, 498}, {41, 35, 44}},
      Pairing::none, {{0.006863, 0.8179527}, {0.7993444, 0.9556553}, {0.83088, 0.7504052}});
  expect_tests(
      {{100, 131, 82}, {510, 640, 402}, {40, 53, 33}, {88, 118, 70}, {505, 668, 410}, {41, 50, 31}},
      Pairing::by_round, {{0.001175, 0.8378856}, {0.303989, 0.9778605}, {0.2431628, 0.9078362}});
}

TEST(Change, SwappingTheSidesInvertsTheRatioAndTheVerdict) {
  const Change down = change_between(steady(1000), steady(800));
  const Change up = change_between(steady(800), steady(1000));
  EXPECT_NEAR(down.ratio.value(), 0.8, 1e-9);
  EXPECT_EQ(down.verdict, Verdict::slower);
  EXPECT_EQ(up.verdict, Verdict::faster);
  EXPECT_NEAR(up.ci95.value().high, 1 / down.ci95.value().low, 1e-9);
}

TEST(Change, TheDetectableSlowdownIsWhereTheVerdictTurns) {
  const double detectable = change_between(steady(1000), steady(1000)).detectable.value();
  EXPECT_EQ(change_between(steady(1000), steady(1000 * (1 - detectable * 1.01))).verdict,
            Verdict::slower);
  EXPECT_EQ(change_between(steady(1000), steady(1000 * (1 - detectable * 0.99))).verdict,
            Verdict::no_clear_change);
}

TEST(Change, EvidenceThatSufficesAloneDoesNotAmongManyCells) {
  const Cell before = cell("a", steady(1000));
  const Cell after = cell("a", steady(985));
  std::vector<Pair> pairs(20, {&before, &before});
  pairs.push_back({&before, &after});
  const Change among_many = judge(pairs, "").back();
  const Change alone = change_between(before, after);
  EXPECT_EQ(alone.verdict, Verdict::slower);
  EXPECT_EQ(among_many.verdict, Verdict::no_clear_change);
  EXPECT_LT(among_many.p, 0.05);
  EXPECT_GT(among_many.detectable, alone.detectable);
}

TEST(Change, OneRunOnEitherSideGivesARatioAndNoVerdictOnSpeed) {
  for (const Change& change : {change_between(Throughputs{1000}, steady(500)),
                               change_between(steady(1000), Throughputs{500})}) {
    EXPECT_EQ(change.verdict, Verdict::too_few_runs);
    EXPECT_NEAR(change.ratio.value(), 0.5, 1e-3);
    EXPECT_FALSE(change.ci95 || change.p || change.detectable);
  }
}

TEST(Change, RunsWithoutSpreadStillGetAVerdict) {
  const Throughputs flat{100, 100, 100};
  EXPECT_EQ(change_between(flat, flat).verdict, Verdict::no_clear_change);
  EXPECT_EQ(change_between(flat, flat).p, 1.0);
  EXPECT_EQ(change_between(flat, Throughputs{50, 50, 50}).verdict, Verdict::slower);
}

TEST(Change, OneTransactionFewerInEachTimedRunIsNoEvidence) {
  Cell before = cell("a", {10, 10, 10});
  Cell after = cell("a", {9, 9, 9});
  before.duration_ms = after.duration_ms = 1000;
  EXPECT_EQ(change_between(before, after).verdict, Verdict::no_clear_change);
}

TEST(Change, ACellThatStopsCommittingIsBroken) {
  const Change change = change_between(steady(1000), Throughputs{1000, 0, 1000});
  EXPECT_EQ(change.verdict, Verdict::broken);
  EXPECT_EQ(change.remark, "committed nothing in 1 of 3 runs");
  EXPECT_FALSE(change.ratio);
}

TEST(Change, CellsThatOnlyRollBackAreComparedByThat) {
  const auto rolling_back = [](double rate) {
    Cell made = cell("a", steady(rate));
    for (results::Run& run : made.runs) {
      run.rolled_back = std::exchange(run.committed, 0);
      run.tps = 0;
    }
    made.summary.rolled_back = std::exchange(made.summary.committed, 0);
    return made;
  };
  const Change change = change_between(rolling_back(2000), rolling_back(1000));
  EXPECT_EQ(change.verdict, Verdict::slower);
  EXPECT_NEAR(change.ratio.value(), 0.5, 1e-9);
  EXPECT_EQ(change_between(cell("a", steady(10)), rolling_back(1000)).verdict, Verdict::broken);
}

TEST(Change, AFailedCheckOutweighsAnySpeedUp) {
  const Change change =
      change_between(cell("a", steady(1000)), with_failed_check(cell("a", steady(2000))));
  EXPECT_EQ(change.verdict, Verdict::broken);
  EXPECT_EQ(change.remark, "failed its check 'balance'");
}

TEST(Change, AReferenceThatFailedItsCheckIsComparedWithARemark) {
  const Change change =
      change_between(with_failed_check(cell("a", steady(2000))), cell("a", steady(1000)));
  EXPECT_EQ(change.verdict, Verdict::slower);
  EXPECT_EQ(change.remark, "the old cell failed its check 'balance'");
}

TEST(Change, TheRunsOfAnUnfinishedCellAreNotCompared) {
  const Cell good = cell("a", steady(1000));
  for (const Status status : {Status::pending, Status::interrupted, Status::skipped}) {
    EXPECT_EQ(change_between(good, ended(good, status)).verdict, Verdict::not_compared);
  }
  EXPECT_EQ(change_between(good, ended(good, Status::failed)).verdict, Verdict::broken);
  const Change recovered = change_between(ended(good, Status::failed), good);
  EXPECT_EQ(recovered.verdict, Verdict::not_compared);
  EXPECT_EQ(recovered.remark, "the old cell failed");
}

}  // namespace
}  // namespace pgconc::analysis
