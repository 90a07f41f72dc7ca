#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "pgconc/base/random.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::results {
namespace {

using namespace std::chrono_literals;

/// Adds what one thread would record of its `commits`.
void add_thread(TimeSeries& series, const std::vector<Duration>& commits) {
  for (const Duration time : commits) {
    Slice slice;
    slice.counters.committed = 1;
    slice.first_commit_ms = slice.last_commit_ms = to_milliseconds(time);
    slice.marks.cover(to_milliseconds(time - time % series.step), to_milliseconds(series.step));
    slice.marks.mark(to_milliseconds(time));
    merge(series.at(time), slice);
  }
}

RC_GTEST_PROP(Events, TheStandstillIsTheLongestPauseOfAllThreadsTogether, (std::uint64_t seed)) {
  Random random(seed);
  const Duration length = 1s * (1 + random.up_to(3600));
  Measurement measurement;
  measurement.series = TimeSeries(length);
  const Duration step = measurement.series.step;
  // From a hundredth of a slice to two slices, anywhere in the first five.
  const Duration start(random.up_to((3 * step).count()));
  const Duration end = start + step * (1 + random.up_to(199)) / 100;
  std::vector<Duration> all;
  for (int thread = 0; thread < 3; ++thread) {
    std::vector<Duration> commits;
    for (Duration time{}; time < 6 * step; time += Duration(random.up_to(step.count() / 30))) {
      if (time < start || time > end) commits.push_back(time);
    }
    add_thread(measurement.series, commits);
    all.insert(all.end(), commits.begin(), commits.end());
  }
  std::sort(all.begin(), all.end());
  Duration longest = std::max(all.front(), 6 * step - all.back());
  for (std::size_t i = 1; i < all.size(); ++i) longest = std::max(longest, all[i] - all[i - 1]);

  measurement.run.elapsed_ms = to_milliseconds(6 * step);
  measurement.run.events.push_back({"all of the run", 0, measurement.run.elapsed_ms});
  measure_events(measurement);
  const double lacking_ms = to_milliseconds(longest) - measurement.run.events[0].standstill_ms;
  RC_ASSERT(lacking_ms > -1e-6);
  RC_ASSERT(lacking_ms < to_milliseconds(step) / 500);
}

TEST(Events, SlicesThatWereJoinedShowNoFalsePause) {
  TimeSeries series;
  add_thread(series, {10ms, 90ms, 150ms});
  ASSERT_EQ(series.slices[0].marks.pauses().size(), 1U);
  series.at(10min);
  EXPECT_EQ(series.slices[0].counters.committed, 3);
  EXPECT_TRUE(series.slices[0].marks.pauses().empty());
}

}  // namespace
}  // namespace pgconc::results
