#pragma once

#include <mutex>
#include <vector>

#include "pgconc/results/results.hpp"

namespace pgconc::engine {

/// What happened in one interval of a timed run.
struct Slice {
  results::Counters counters;
  results::Histogram latency;
};

/// The time series of a run. Its size does not grow with the run's length. Each tally hands in a
/// slice once for each interval, so the lock is not taken for each transaction.
class Series {
 public:
  static constexpr std::int64_t most_points = 120;

  /// A round length that cuts `duration` into at most `most_points` intervals.
  static Duration interval_for(Duration duration);

  explicit Series(Duration duration);

  /// The interval that holds `offset`, counted from the start of the window.
  std::size_t index_at(Duration offset) const;
  void add(std::size_t index, const Slice& slice);
  std::vector<results::SeriesPoint> points() const;
  std::vector<results::Histogram> latencies() const;

 private:
  Duration duration_;
  Duration interval_;
  std::mutex mutex_;
  std::vector<Slice> slices_;
};

}  // namespace pgconc::engine
