#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace pgconc::slow_disk {

/// Names the file that holds `Shared`.
inline constexpr const char* file_variable = "PGCONC_SLOW_DISK";

/// What pgconc and every process of the server map. It holds no lock, which a killed process could
/// keep. Times are nanoseconds on the monotonic clock; all zeros is a disk that is not slowed.
struct Shared {
  using Number = std::atomic<std::int64_t>;
  static_assert(Number::is_always_lock_free);

  /// As Linux's control groups throttle a disk.
  static constexpr std::int64_t windows_a_second = 10;
  static constexpr std::int64_t window_ns = 1'000'000'000 / windows_a_second;

  /// When a flush that arrives `now` may start. Each takes a numbered ticket, and each window has
  /// its share of the numbers, so a cap need not divide by ten. Unused tickets lapse.
  std::int64_t admit(std::int64_t now) {
    const std::int64_t cap = iops;
    if (cap == 0) return now;
    const std::int64_t start = first_window_ns;
    const std::int64_t window = (now - start) / window_ns;
    const std::int64_t first_valid = (window * cap + windows_a_second - 1) / windows_a_second;
    std::int64_t next = next_ticket;
    while (!next_ticket.compare_exchange_weak(next, std::max(next, first_valid) + 1)) {
    }
    return std::max(now, start + std::max(next, first_valid) * windows_a_second / cap * window_ns);
  }

  Number latency_ns;
  Number iops;
  Number first_window_ns;
  Number next_ticket;
  Number wal_flushes;
  Number wal_flush_ns;  ///< their total, waits for the cap included
};

}  // namespace pgconc::slow_disk
