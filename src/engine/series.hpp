#pragma once

#include <utility>

#include "pgconc/base/guarded.hpp"
#include "pgconc/results/run.hpp"

namespace pgconc::engine {

/// The time series that all recorders of a run fill.
struct SharedSeries {
  explicit SharedSeries(Duration length) : series(length) {}

  results::Slice take_recent() {
    const MutexLock lock(mutex);
    return std::exchange(recent, {});
  }

  Mutex mutex;
  results::TimeSeries series GUARDED_BY(mutex);
  results::Slice recent GUARDED_BY(mutex);  ///< all that was handed in since `take_recent`
};

/// One recorder's part of the current slice. It is handed in when another slice is asked for, so
/// the lock is not taken for each transaction.
class SliceBuffer {
 public:
  explicit SliceBuffer(SharedSeries& shared) : shared_(shared) {}

  /// `offset` counts from the start of the window.
  results::Slice& at(Duration offset) {
    if (offset < from_ || offset >= to_) move_to(offset);
    return slice_;
  }

  void hand_in() { move_to(from_); }

 private:
  void move_to(Duration offset) {
    const MutexLock lock(shared_.mutex);
    merge(shared_.series.at(from_), slice_);
    merge(shared_.recent, slice_);
    slice_.counters = {};
    slice_.latency.clear();
    slice_.first_commit_ms = slice_.last_commit_ms = std::nullopt;
    // Steps only grow, to multiples of themselves, so this stays within one slice.
    from_ = offset - offset % shared_.series.step;
    to_ = from_ + shared_.series.step;
    slice_.marks.cover(to_milliseconds(from_), to_milliseconds(shared_.series.step));
  }

  SharedSeries& shared_;
  results::Slice slice_;
  Duration from_{};
  Duration to_{};
};

}  // namespace pgconc::engine
