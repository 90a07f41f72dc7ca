#include "observe/poll_totals.hpp"

#include <gtest/gtest.h>

#include "pgconc/results/results.hpp"

namespace pgconc::observe {
namespace {

using namespace std::chrono_literals;

TEST(Tally, WeighsEveryPartOfARunAlikeThoughThePaceHalves) {
  Tally tally;
  Duration offset{};
  while (tally.recent() < Tally::most_recent) tally.add({offset += 5ms, {{"IO", "early", 1}}});
  tally.thin();
  const Duration length = 2 * offset;
  while (offset < length + 50ms) tally.add({offset += 10ms, {{"IO", "late", 1}}});
  results::Run run;
  tally.finish(length, run.observed, run.timeline);
  ASSERT_EQ(run.observed.waits.size(), 2U);
  EXPECT_EQ(run.observed.waits[0].share, 0.5);
}

TEST(Tally, KeepsALongTimelineShortAndWhole) {
  Tally tally(100ms);
  for (int second = 0; second < 3600; ++second) tally.add({second * 1s, {{"Lock", "tuple", 2}}});
  results::Run run;
  tally.finish(1h, run.observed, run.timeline);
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
