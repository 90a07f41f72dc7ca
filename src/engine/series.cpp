#include "series.hpp"

namespace pgconc::engine {

Duration Series::interval_for(Duration duration) {
  for (Duration decade = std::chrono::milliseconds(100);; decade *= 10) {
    for (const int multiple : {1, 2, 5}) {
      if (decade * multiple * most_points >= duration) return decade * multiple;
    }
  }
}

// A remainder joins the last interval, since a sliver of its own would give a wild rate.
Series::Series(Duration duration)
    : duration_(duration),
      interval_(interval_for(duration)),
      slices_(std::max<std::int64_t>(1, duration / interval_)) {}

std::size_t Series::index_at(Duration offset) const {
  return std::min<std::size_t>(offset / interval_, slices_.size() - 1);
}

void Series::add(std::size_t index, const Slice& slice) {
  const std::lock_guard lock(mutex_);
  slices_[index].counters += slice.counters;
  slices_[index].latency.merge(slice.latency);
}

std::vector<results::SeriesPoint> Series::points() const {
  std::vector<results::SeriesPoint> points;
  Duration start{};
  for (const Slice& slice : slices_) {
    results::SeriesPoint& point = points.emplace_back();
    point.start_ms = to_milliseconds(start);
    point.length_ms = to_milliseconds(&slice == &slices_.back() ? duration_ - start : interval_);
    point.committed = slice.counters.committed;
    point.failed = slice.counters.failed;
    point.unknown = slice.counters.unknown;
    point.retries = slice.counters.retries;
    if (const auto latency = results::percentiles_of(slice.latency)) {
      point.p50_ms = latency->p50;
      point.p99_ms = latency->p99;
    }
    start += interval_;
  }
  return points;
}

std::vector<results::Histogram> Series::latencies() const {
  std::vector<results::Histogram> latencies;
  latencies.reserve(slices_.size());
  for (const Slice& slice : slices_) latencies.push_back(slice.latency);
  return latencies;
}

}  // namespace pgconc::engine
