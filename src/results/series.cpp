#include "pgconc/results/run.hpp"

namespace pgconc::results {
namespace {

/// While a run's length is open, the step is a power of ten. With this many slices it divides the
/// interval that the final length calls for.
constexpr std::int64_t most_slices = 5 * TimeSeries::most_points;

/// In intervals of `length`, a multiple of the step. All that comes later joins the last.
std::vector<Slice> regroup(const TimeSeries& series, Duration length, std::int64_t count) {
  std::vector<Slice> groups(count);
  Duration start{};
  for (const Slice& slice : series.slices) {
    merge(groups[std::min(start / length, count - 1)], slice);
    start += series.step;
  }
  return groups;
}

}  // namespace

SeriesPoint Slice::as_point(Duration start, Duration length) const {
  SeriesPoint point{to_milliseconds(start), to_milliseconds(length), counters.committed,
                    counters.failed, counters.retries};
  point.unknown = counters.unknown;
  if (const auto percentiles = percentiles_of(latency)) {
    point.p50_ms = percentiles->p50;
    point.p99_ms = percentiles->p99;
  }
  return point;
}

Duration TimeSeries::interval_for(Duration length) {
  for (Duration decade = std::chrono::milliseconds(100);; decade *= 10) {
    for (const int multiple : {1, 2, 5}) {
      if (decade * multiple * most_points >= length) return decade * multiple;
    }
  }
}

Slice& TimeSeries::at(Duration offset) {
  for (; offset / step > most_slices; step *= 10) {
    slices = regroup(*this, 10 * step, static_cast<std::int64_t>(slices.size()) / 10 + 1);
  }
  const auto index = static_cast<std::size_t>(offset / step);
  if (index >= slices.size()) slices.resize(index + 1);
  return slices[index];
}

void TimeSeries::merge(const TimeSeries& other) {
  if (slices.empty() && !other.slices.empty()) step = other.step;
  // From the last, which lengthens the step as far as the other's.
  for (auto i = static_cast<std::int64_t>(other.slices.size()); i-- > 0;) {
    results::merge(at((i + 1) * other.step - Duration(1)), other.slices[i]);
  }
}

std::vector<SeriesPoint> TimeSeries::points(Duration length) const {
  std::vector<SeriesPoint> points;
  if (length <= Duration::zero()) return points;
  const Duration interval = std::max(step, interval_for(length));
  // A remainder joins the last interval, since a sliver of its own would give a wild rate.
  const std::int64_t count = std::max<std::int64_t>(1, length / interval);
  for (const Slice& slice : regroup(*this, interval, count)) {
    const Duration start = static_cast<std::int64_t>(points.size()) * interval;
    points.push_back(
        slice.as_point(start, start / interval + 1 == count ? length - start : interval));
  }
  return points;
}

}  // namespace pgconc::results
