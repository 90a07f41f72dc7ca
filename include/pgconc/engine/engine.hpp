#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "pgconc/base/stop.hpp"
#include "pgconc/engine/connection.hpp"
#include "pgconc/engine/transaction_observer.hpp"
#include "pgconc/engine/workload.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/results/run.hpp"

namespace pgconc::engine {

/// The times of a run. A run by count has no warm-up, and its `end` never comes.
struct Window {
  TimePoint launch;                                 ///< the first transactions are due
  TimePoint start;                                  ///< the warm-up is over
  std::atomic<TimePoint> closes{TimePoint::max()};  ///< see `RunOptions::may_end`
  Duration interval{};                              ///< of the time series; zero in a run by count

  TimePoint end() const { return closes.load(std::memory_order_relaxed); }
  bool contains(TimePoint time) const { return time >= start && time <= end(); }
};

struct RunOptions {
  std::uint64_t seed = 0;  ///< for arrivals and backoff; inputs come from the workload
  bool per_statement = false;
  /// How long work in flight may go on after `Window::end`.
  Duration grace = std::chrono::seconds(1);
  /// Called on the caller's thread when the workers are ready; the clock starts as it returns.
  /// What it throws calls the run off.
  std::function<void()> on_ready;
  /// Called on the caller's thread once the clock runs.
  std::function<void(const Window&)> on_launch;
  /// Called on the caller's thread after each `progress_interval`, which must be above zero.
  std::function<void(const results::LiveFigures&)> on_progress;
  Duration progress_interval = std::chrono::seconds(1);
  /// The CPU clock of those threads in this process that are no part of the client.
  std::function<Duration()> other_cpu_time;
  std::vector<TransactionObserver*> observers;
  /// With this, a timed run lasts at least its duration, and has no `Window::end` until this has
  /// returned true. It is asked now and then, on the caller's thread, and can get the series so
  /// far.
  using SeriesSoFar = std::function<results::TimeSeries()>;
  std::function<bool(const SeriesSoFar&)> may_end;
};

struct RunResult {
  results::Measurement measurement;
  /// Why the run was cut short, unless a stop was requested. Its counts are then exact, but its
  /// timings mean nothing.
  std::optional<std::string> failure;
  /// Of the connections that broke. Until one has ended it may hold locks, or be committing.
  std::vector<pq::Backend> lost;
  std::vector<pq::Server> servers;  ///< that its connections were on
};

/// One run of one workload: everything that happens on the clock.
class TimedRun {
 public:
  /// Opens and prepares every connection. Throws `RunError` or `Interrupted`.
  TimedRun(Workload& workload, const plan::Load& load, Endpoint endpoint, const Stop& stop);
  ~TimedRun();

  std::vector<int> backend_pids() const;
  /// Those of its connections, and any that it has met.
  const Trails& trails() const { return trails_; }
  /// Before the run: lets it name another connection's statements in a deadlock.
  void meet(const Trail& other) { trails_.push_back(&other); }

  /// Call once. A stop cancels the statements in flight. A connection that breaks is opened again
  /// within `pq::reconnection_bound`, or the run fails. Throws `RunError` if the threads cannot
  /// be started.
  RunResult run(const RunOptions& options);

  /// After the run: the endpoint's settings that a connection no longer has, each as "name =
  /// value".
  Strings changed_settings();

 private:
  void open_connections();
  void tidy_up();

  Workload& workload_;
  plan::Load load_;
  Endpoint endpoint_;
  const Stop& stop_;
  std::unique_ptr<const Encodings> encodings_;
  Duration first_connections_{};
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<pq::WatchedSocket*> lines_;
  Trails trails_;
  std::optional<pq::Watchdog> watchdog_;
};

/// Raises this process's limit on open files as far as needed, and proves that the threads can
/// start. Throws `RunError` with the limit in the way and its remedy. A relay holds two more
/// descriptors for each of the `relayed` connections.
void reserve_resources(std::int64_t threads, std::int64_t connections, std::int64_t relayed = 0);

}  // namespace pgconc::engine
