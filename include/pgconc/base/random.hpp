#pragma once

#include <cstdint>

namespace pgconc {

/// Blackman and Vigna's xoroshiro128**, seeded through splitmix64. It is small enough to give
/// one to each of 200,000 clients. PostgreSQL uses the same pair, which is what lets `permute`
/// agree with pgbench: do not swap it for another.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0)
      : low_(scramble(seed + golden)), high_(scramble(seed + 2 * golden)) {}

  /// The seed of an independent stream, numbered `stream`.
  static std::uint64_t derive(std::uint64_t seed, std::uint64_t stream) {
    return scramble(scramble(seed + golden) + stream);
  }

  std::uint64_t next() {
    const std::uint64_t result = rotate(low_ * 5, 7) * 9;
    const std::uint64_t mixed = low_ ^ high_;
    low_ = rotate(low_, 24) ^ mixed ^ (mixed << 16U);
    high_ = rotate(mixed, 37);
    return result;
  }

  /// Uniform from 0 to `highest`, both included. Rejection avoids the bias of a remainder.
  std::uint64_t up_to(std::uint64_t highest) {
    if (highest == 0) return 0;
    const int unused_bits = __builtin_clzll(highest);
    for (;;) {
      const std::uint64_t candidate = next() >> unused_bits;
      if (candidate <= highest) return candidate;
    }
  }

  /// Uniform in [0, 1).
  double fraction() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

 private:
  static constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;

  static std::uint64_t rotate(std::uint64_t bits, unsigned count) {
    return (bits << count) | (bits >> (64 - count));
  }

  static std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t low_;
  std::uint64_t high_;
};

}  // namespace pgconc
