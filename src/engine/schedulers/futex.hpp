#pragma once

#include <atomic>
#include <cstdint>

#include "pgconc/base/clock.hpp"

namespace pgconc::engine {

/// A flag that threads sleep on. Setting it costs one system call, where a condition variable
/// would make the woken thread fight for a mutex too.
class WakeSignal {
 public:
  void set();
  /// For a thread that is the only one to wait on it: wakes nobody.
  void set_for_self() { word_.store(1, std::memory_order_relaxed); }
  void reset() { word_.store(0, std::memory_order_relaxed); }
  bool is_set() const { return word_.load(std::memory_order_acquire) != 0; }

  /// False if `time` came first.
  bool wait_until(TimePoint time) const;
  void wait() const { wait_until(TimePoint::max()); }

 private:
  std::atomic<std::uint32_t> word_{0};
};

/// Opens once `count` threads have arrived.
class Latch {
 public:
  explicit Latch(std::int64_t count) : remaining_(count) {}
  void arrive() {
    if (remaining_.fetch_sub(1) == 1) open_.set();
  }
  const WakeSignal& open() const { return open_; }

 private:
  std::atomic<std::int64_t> remaining_;
  WakeSignal open_;
};

/// Newer kernels size a process's table of sleepers by the cores, so that each wake-up would search
/// a list that grows with the threads. Call it once, before they start.
void reserve_futex_slots(std::int64_t threads);

}  // namespace pgconc::engine
