#include "observe/poll_totals.hpp"

#include <gtest/gtest.h>

#include "pgconc/results/results.hpp"

namespace pgconc::observe {
namespace {

using namespace std::chrono_literals;

TEST(PollTotals, WeighsEveryPartOfARunAlikeThoughThePaceHalves) {
  PollTotals totals;
  Duration offset{};
  while (totals.recent() < PollTotals::most_recent)
    totals.add({offset += 5ms, {{"IO", "early", 1}}});
  totals.thin();
  const Duration length = 2 * offset;
  while (offset < length + 50ms) totals.add({offset += 10ms, {{"IO", "late", 1}}});
  results::Run run;
  totals.finish(length, run.observed, run.timeline);
  ASSERT_EQ(run.observed.waits.size(), 2U);
  EXPECT_EQ(run.observed.waits[0].share, 0.5);
}

TEST(PollTotals, KeepsALongTimelineShortAndWhole) {
  PollTotals totals(100ms);
  for (int second = 0; second < 3600; ++second) totals.add({second * 1s, {{"Lock", "tuple", 2}}});
  results::Run run;
  totals.finish(1h, run.observed, run.timeline);
  EXPECT_LE(run.timeline.waits.size(), 240U);
  double end_ms = 0;
  std::int64_t samples = 0;
  for (const results::WaitInterval& interval : run.timeline.waits) {
    EXPECT_EQ(interval.start_ms, end_ms);
    end_ms += interval.length_ms;
    samples += interval.samples.at("Lock:tuple");
  }
  EXPECT_EQ(end_ms, 3'600'000);
  EXPECT_EQ(samples, 7200);
}

}  // namespace
}  // namespace pgconc::observe
