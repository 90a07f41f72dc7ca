#pragma once

#include "recorder.hpp"
#include "schedulers/arrivals.hpp"

namespace pgconc::engine {

/// Has the directing thread give `RunOptions::on_progress` the run's figures while it waits.
class LiveView {
 public:
  /// Once the window is set. `arrival_seed` is the driver's.
  LiveView(const RunOptions& options, const plan::Load& load, std::uint64_t arrival_seed,
           const Window& window, Recorders& recorders);

  /// Calls `wait` with one time after another up to `end`, or until it returns true.
  void wait_until(TimePoint end, const std::function<bool(TimePoint)>& wait);

 private:
  void report(TimePoint now);
  std::int64_t arrivals_due(Duration offset);

  const RunOptions& options_;
  const Window& window_;
  Recorders& recorders_;
  TimePoint next_;
  TimePoint previous_;
  /// The same stream as the workers', which draw no further than they have got.
  std::optional<Arrivals> arrivals_;
  std::optional<Duration> next_arrival_;
  std::int64_t due_ = 0;
};

}  // namespace pgconc::engine
