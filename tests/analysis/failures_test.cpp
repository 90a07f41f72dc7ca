#include "pgconc/results/failures.hpp"

#include <gmock/gmock.h>

#include "pgconc/analysis/change.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using results::Cell;
using results::Change;
using results::Verdict;

Change by_throughput(const Cell& reference, const Cell& subject) {
  return judge({{&reference, &subject}}, "the other").front();
}

Change by_p99(const Cell& reference, const Cell& subject) {
  return judge({{&reference, &subject}}, "the other", Pairing::none, Judged::p99).front();
}

Cell with_p99(double milliseconds) {
  Cell made = cell("a", steady(1000));
  for (results::Run& run : made.runs) run.latency_ms.emplace().p99 = milliseconds * run.tps / 1000;
  return made;
}

TEST(Failures, CountAsMoreOnlyBeyondChanceAndTheSpreadOfRuns) {
  const Cell clean = cell("a", steady(1000));
  EXPECT_TRUE(fails_more(failing(clean, 10), clean));
  EXPECT_FALSE(fails_more(clean, failing(clean, 10)));
  EXPECT_FALSE(fails_more(failing(clean, 1), clean));
  EXPECT_FALSE(fails_more(failing(clean, 800), failing(clean, 700)));
  EXPECT_TRUE(fails_more(failing(clean, 99'000), failing(clean, 9000)));
}

TEST(Failures, DoNotIncludeThoseCancelledAtTheEnd) {
  Cell slow = cell("a", steady(100));
  for (results::Run& run : slow.runs) run.cancelled = run.drain.failed = 50;
  EXPECT_EQ(failed_share(slow), 0);
}

TEST(Failures, NeverWinAComparisonOfThroughput) {
  const Cell clean = cell("a", steady(1000));
  for (const double tps : {1000, 3000}) {
    const Change change = by_throughput(clean, failing(cell("a", steady(tps)), std::llround(tps)));
    EXPECT_EQ(change.verdict, Verdict::not_compared);
    EXPECT_FALSE(change.ratio);
    EXPECT_EQ(change.remark, "failed 50% of its transactions, which can flatter its throughput");
  }
  const Cell quick = failing(cell("a", steady(3000)), 1000);
  EXPECT_EQ(by_throughput(quick, clean).verdict, Verdict::not_compared);
  EXPECT_FALSE(by_throughput(cell("a", {1000}), quick).ratio);
}

TEST(Failures, DoNotHideThatThroughputFell) {
  const Cell clean = cell("a", steady(1000));
  const Cell poor = failing(cell("a", steady(500)), 500);
  EXPECT_EQ(by_throughput(clean, poor).verdict, Verdict::slower);
  EXPECT_EQ(by_throughput(poor, clean).verdict, Verdict::faster);
  EXPECT_EQ(by_throughput(poor, failing(clean, 1000)).verdict, Verdict::faster);
}

TEST(Failures, MoreThanAP99LeavesOutMakeACellSlowerWhateverItsSurvivors) {
  const Change few = by_p99(with_p99(10), failing(with_p99(5), 5));
  EXPECT_EQ(few.verdict, Verdict::faster);
  EXPECT_NEAR(few.ratio.value(), 2, 1e-9);
  const Cell giving_up = failing(with_p99(5), 30);
  const Change many = by_p99(with_p99(10), giving_up);
  EXPECT_EQ(many.verdict, Verdict::slower);
  EXPECT_FALSE(many.ratio);
  EXPECT_EQ(many.remark, "failed 2.9% of its transactions");
  EXPECT_EQ(by_p99(giving_up, with_p99(10)).verdict, Verdict::faster);
  EXPECT_EQ(by_p99(giving_up, failing(with_p99(1), 500)).verdict, Verdict::not_compared);
}

TEST(Failures, ABacklogMakesAP99ALowerBound) {
  const auto behind = [](Cell made) {
    made.summary.backlog = 1000;
    return made;
  };
  EXPECT_EQ(by_p99(with_p99(10), behind(with_p99(5))).verdict, Verdict::not_compared);
  EXPECT_EQ(by_p99(with_p99(10), behind(with_p99(500))).verdict, Verdict::slower);
}

}  // namespace
}  // namespace pgconc::analysis
