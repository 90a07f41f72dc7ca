#pragma once

#include <functional>
#include <optional>

#include "pgconc/base/guarded.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/plan/plan.hpp"

namespace pgconc::engine {

/// One Poisson stream of arrivals for all clients. A client that becomes free takes the next
/// arrival, even one long overdue, so a backlog needs no memory, and no arrival waits for a busy
/// client while another is idle. Ranks draw the same stream, and take its arrivals in turn.
class Arrivals {
 public:
  /// `load` has a rate. Those that are open-ended go on until `end_at`, whatever its duration.
  Arrivals(const plan::Load& load, std::uint64_t seed, bool is_open_ended = false);

  void end_at(Duration offset) {
    const MutexLock lock(mutex_);
    end_ = offset;
  }

  /// When the next arrival is due, counted from the launch. Nothing once the run's count or its
  /// time is used up. Any thread may call it.
  std::optional<Duration> take();

  /// Takes the rest of a timed run's, and tells `visit` when how many were due. Beyond a million it
  /// gives their expected number, evenly spread, which is then right to about 0.1%.
  void take_rest(const std::function<void(Duration due, std::int64_t count)>& visit);

 private:
  double rate_;
  plan::Share share_;
  std::int64_t most_;

  Mutex mutex_;
  Duration end_ GUARDED_BY(mutex_);
  Random random_ GUARDED_BY(mutex_);
  std::int64_t drawn_ GUARDED_BY(mutex_) = 0;
  Duration latest_ GUARDED_BY(mutex_){};
};

}  // namespace pgconc::engine
