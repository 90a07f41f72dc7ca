#pragma once

#include <optional>
#include <string>

#include "pgconc/base/guarded.hpp"
#include "pgconc/engine/engine.hpp"
#include "pgconc/sql/sqlstate.hpp"
#include "schedulers/futex.hpp"

namespace pgconc::engine {

/// What the workers of a run share with the thread that directs it.
class Control {
 public:
  explicit Control(std::int64_t workers) : ready_(workers), working_(workers) {}

  /// Written once, before any worker is released.
  Window window;

  /// Nothing more may start, and sleepers wake. Any thread may call these.
  void abort() {
    aborted_.set();
    attention_.set();
  }
  void fail(const std::string& reason) {
    {
      const MutexLock lock(mutex_);
      if (!failure_) failure_ = reason;
    }
    abort();
  }
  bool aborted() const { return aborted_.is_set(); }
  /// True if an abort came first.
  bool sleep_until(TimePoint time) const { return aborted_.wait_until(time); }

  /// Each worker reports once that it is ready, and once that it is done.
  void worker_ready() { ready_.arrive(); }
  void worker_done() {
    working_.arrive();
    if (working_.open().is_set()) attention_.set();
  }

  /// For the directing thread. The timed waits return false if `time` came first.
  void await_ready() const { ready_.open().wait(); }
  bool await_done(TimePoint time) const { return working_.open().wait_until(time); }
  bool await_done_or_abort(TimePoint time) const { return attention_.wait_until(time); }

  std::optional<std::string> failure() const {
    const MutexLock lock(mutex_);
    return failure_;
  }

 private:
  Latch ready_;
  Latch working_;
  WakeSignal aborted_;
  WakeSignal attention_;
  mutable Mutex mutex_;
  std::optional<std::string> failure_ GUARDED_BY(mutex_);
};

}  // namespace pgconc::engine
