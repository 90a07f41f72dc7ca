#pragma once

#include <atomic>
#include <cmath>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/random.hpp"

namespace pgconc::engine {

/// One Poisson stream of arrivals for all clients. A client that becomes free takes the next
/// arrival, even one long overdue, so a backlog needs no memory, and no arrival waits for a busy
/// client while another is idle. Any thread may call `take`.
class Arrivals {
 public:
  Arrivals(double rate, std::uint64_t seed) : rate_(rate), seed_(seed) {}

  /// When the next arrival is due, counted from the launch.
  Duration take() {
    Random random(Random::derive(seed_, taken_.fetch_add(1, std::memory_order_relaxed)));
    const std::int64_t gap = from_seconds(-std::log1p(-random.fraction()) / rate_).count();
    std::int64_t before = latest_.load(std::memory_order_relaxed);
    std::int64_t after = 0;
    do {
      after = std::min(before + gap, never);
    } while (!latest_.compare_exchange_weak(before, after, std::memory_order_relaxed));
    return Duration(after);
  }

  /// Takes and counts the arrivals due before `end`. Beyond a million it gives their expected
  /// number, which is then right to about 0.1%.
  std::int64_t take_all_before(Duration end) {
    const double expected = rate_ * to_seconds(end - Duration(latest_.load()));
    if (expected > 1e6) return std::llround(expected);
    std::int64_t count = 0;
    while (take() < end) ++count;
    return count;
  }

 private:
  /// Ten years, so that many clients at a tiny rate cannot overflow the sum.
  static constexpr std::int64_t never = 315'360'000'000'000'000;

  double rate_;
  std::uint64_t seed_;
  std::atomic<std::uint64_t> taken_{0};
  std::atomic<std::int64_t> latest_{0};
};

}  // namespace pgconc::engine
