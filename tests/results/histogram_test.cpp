#include "pgconc/results/histogram.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace pgconc::results {
namespace {

using namespace std::chrono_literals;
using Nanoseconds = std::vector<std::int64_t>;

/// From 1 ns to about 10 hours, with every magnitude equally likely.
Nanoseconds any_values() {
  const auto exponent = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 45'000'000));
  return *rc::gen::container<Nanoseconds>(rc::gen::map(exponent, [](int millionths) {
    return static_cast<std::int64_t>(std::exp2(millionths / 1e6));
  }));
}

Histogram histogram_of(const Nanoseconds& values) {
  Histogram histogram;
  for (const std::int64_t value : values) histogram.record(Duration(value));
  return histogram;
}

auto content_of(const Histogram& histogram) {
  const Histogram::Sparse sparse = histogram.sparse();
  return std::tuple(histogram.count(), sparse.min_ns, sparse.max_ns, sparse.sum_ns, sparse.buckets);
}

TEST(Histogram, ErrsByUnderOnePercentFromAMicrosecondToDays) {
  // The step is far below a bucket's width, so both edges of every bucket are tried.
  for (std::int64_t value = 1000; value < Duration(48h).count(); value += value / 1000) {
    const Duration median = histogram_of({value / 2, value, value * 2}).percentile(0.5);
    ASSERT_LE(std::abs(median.count() - value), value * 8 / 1000) << value;
  }
}

RC_GTEST_PROP(Histogram, PercentilesAgreeWithSorting, ()) {
  Nanoseconds values = any_values();
  RC_PRE(!values.empty());
  const Histogram histogram = histogram_of(values);
  std::sort(values.begin(), values.end());
  for (int percent = 1; percent <= 100; ++percent) {
    const std::int64_t exact = values[(percent * values.size() + 99) / 100 - 1];
    RC_ASSERT(std::abs(histogram.percentile(percent / 100.0).count() - exact) <= exact / 100);
  }
}

TEST(Histogram, RoundingDoesNotMoveARank) {
  Histogram histogram;
  for (int value = 1; value <= 100; ++value) histogram.record(Duration(value));
  for (int rank = 1; rank <= 100; ++rank) {
    EXPECT_EQ(histogram.percentile(rank / 100.0).count(), rank);
  }
}

TEST(Histogram, ExtremesAndMeanAreExact) {
  const Histogram histogram = histogram_of({1'000'003, 7'000'001, 4'000'005});
  EXPECT_EQ(histogram.percentile(0), 1'000'003ns);
  EXPECT_EQ(histogram.percentile(1), 7'000'001ns);
  EXPECT_EQ(histogram.mean(), 4'000'003ns);
}

TEST(Histogram, NoPercentileLiesOutsideTheValues) {
  EXPECT_EQ(histogram_of(Nanoseconds(9, 1'000'003)).percentile(0.5), 1'000'003ns);
}

TEST(Histogram, TakesEveryDuration) {
  const Histogram histogram = histogram_of({-5, INT64_MAX, INT64_MAX});
  EXPECT_EQ(histogram.min(), 0ns);
  EXPECT_GT(histogram.percentile(0.5).count(), INT64_MAX / 100 * 99);
}

RC_GTEST_PROP(Histogram, MergingEqualsRecordingTogether, ()) {
  Nanoseconds values = any_values();
  const Nanoseconds more = any_values();
  Histogram merged = histogram_of(values);
  merged.merge(histogram_of(more));
  values.insert(values.end(), more.begin(), more.end());
  RC_ASSERT(content_of(merged) == content_of(histogram_of(values)));
}

RC_GTEST_PROP(Histogram, TheSparseFormLosesNothing, ()) {
  const Histogram histogram = histogram_of(any_values());
  RC_ASSERT(content_of(Histogram(histogram.sparse())) == content_of(histogram));
}

RC_GTEST_PROP(Histogram, ClearingForgetsEverything, ()) {
  Histogram used = histogram_of(any_values());
  used.clear();
  const Nanoseconds values = any_values();
  for (const std::int64_t value : values) used.record(Duration(value));
  RC_ASSERT(content_of(used) == content_of(histogram_of(values)));
}

TEST(Histogram, ImpossibleBucketsAreIgnored) {
  const Histogram histogram({5, 7, 17, {{-1, 4}, {5, 2}, {6, -9}, {7, 1}, {7, INT64_MAX}}});
  EXPECT_EQ(content_of(histogram), content_of(histogram_of({5, 5, 7})));
}

RC_GTEST_PROP(Histogram, LowerBoundsRaiseEachFigureOrLeaveIt, ()) {
  const Nanoseconds known = any_values();
  const Nanoseconds bounds = any_values();
  RC_PRE(!known.empty());
  const Histogram without = histogram_of(known);
  Histogram with = without;
  with.merge(histogram_of(bounds));
  Histogram raised = without;
  raised.merge_lower_bounds(histogram_of(bounds));
  RC_ASSERT(raised.count() == with.count());
  RC_ASSERT(raised.min() == without.min() && raised.max() == with.max());
  RC_ASSERT(raised.mean() >= without.mean() && raised.mean() <= raised.max());
  for (const double fraction : {0.1, 0.5, 0.9, 0.99}) {
    const Duration higher = std::max(without.percentile(fraction), with.percentile(fraction));
    RC_ASSERT(to_seconds(raised.percentile(fraction)) >= 0.992 * to_seconds(higher));
  }
}

}  // namespace
}  // namespace pgconc::results
