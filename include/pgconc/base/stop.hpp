#pragma once

#include <atomic>
#include <functional>
#include <list>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/guarded.hpp"

namespace pgconc {

/// A request to stop early, made once, from any thread (not from a signal handler).
class Stop {
 public:
  /// Calls `action` when a stop is requested, or at once if it already was. The destructor waits
  /// for a call in progress.
  class Callback {
   public:
    Callback(const Stop& stop, std::function<void()> action);
    Callback(const Callback&) = delete;
    Callback& operator=(const Callback&) = delete;
    ~Callback();

   private:
    const Stop& stop_;
    std::list<std::function<void()>>::iterator entry_;
  };

  void request();
  bool requested() const { return requested_.load(); }

  /// Throws `Interrupted`.
  void throw_if_requested() const;

  /// Returns false, early, if a stop is requested.
  bool sleep_until(TimePoint time) const;
  bool sleep_for(Duration duration) const { return sleep_until(Clock::now() + duration); }

 private:
  std::atomic<bool> requested_{false};
  mutable Mutex mutex_;
  mutable std::condition_variable changed_;
  mutable std::list<std::function<void()>> actions_ GUARDED_BY(mutex_);
};

}  // namespace pgconc
