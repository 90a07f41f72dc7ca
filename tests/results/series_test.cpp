#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "pgconc/base/random.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::results {
namespace {

using namespace std::chrono_literals;

TEST(Series, StaysBoundedAndCoversTheWholeRun) {
  for (const Duration length : std::vector<Duration>{1ms, 250ms, 12s, 12001ms, 10min, 12h}) {
    TimeSeries series(length);
    ++series.at(length).counters.committed;
    const std::vector<SeriesPoint> points = series.points(length);
    EXPECT_LE(points.size(), 120U);
    EXPECT_DOUBLE_EQ(points.back().start_ms + points.back().length_ms, to_milliseconds(length));
    EXPECT_EQ(points.back().committed, 1);
  }
}

RC_GTEST_PROP(Series, PutsEachCommitInItsIntervalHoweverLongItsPartsGrew, (std::uint64_t seed)) {
  Random random(seed);
  TimeSeries whole;
  std::vector<Duration> times;
  for (int part = 0; part < 3; ++part) {
    TimeSeries share;
    const std::uint64_t length = std::uint64_t{1'000'000} << random.up_to(26);
    for (int i = 0; i < 50; ++i)
      ++share.at(times.emplace_back(random.up_to(length))).counters.committed;
    RC_ASSERT(share.slices.size() <= 601U);
    whole.merge(share);
  }
  const Duration length = *std::max_element(times.begin(), times.end());
  const std::vector<SeriesPoint> points = whole.points(length);
  RC_ASSERT(points.size() == TimeSeries(length).points(length).size());
  for (const SeriesPoint& point : points) {
    RC_ASSERT(point.committed == std::count_if(times.begin(), times.end(), [&](Duration time) {
                const double at = to_milliseconds(time) - point.start_ms;
                return at >= 0 && (at < point.length_ms || &point == &points.back());
              }));
  }
}

}  // namespace
}  // namespace pgconc::results
