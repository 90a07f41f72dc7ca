#include "distributions.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pgconc/script/value.hpp"

namespace pgconc::script {
namespace {

/// The member of `range` that lies `fraction` of the way through it. Rounding cannot leave it.
std::int64_t at_fraction(Range range, double fraction) {
  const double offset = static_cast<double>(range.size) * fraction;
  if (!(offset < static_cast<double>(range.size))) return range.low + (range.size - 1);
  return range.low + std::min(static_cast<std::int64_t>(offset), range.size - 1);
}

/// Box and Muller's transform.
double standard_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.fraction()));
  return radius * std::sin(2 * M_PI * random.fraction());
}

/// A bijection on the numbers of `bits` bits: an odd multiplier, an XOR and a rotation.
class Shuffle {
 public:
  Shuffle(Random& random, int bits)
      : bits_(bits),
        mask_((std::uint64_t{1} << bits) - 1),
        multiplier_(random.next() | 1U),
        flips_(random.next()) {}

  /// Larger numbers stay as they are.
  std::uint64_t operator()(std::uint64_t number) const {
    if (number > mask_) return number;
    const std::uint64_t mixed = (number * multiplier_ ^ flips_) & mask_;
    return (mixed << 1U & mask_) | mixed >> (bits_ - 1);
  }

 private:
  int bits_;
  std::uint64_t mask_;
  std::uint64_t multiplier_;
  std::uint64_t flips_;
};

}  // namespace

Range::Range(std::int64_t lowest, std::int64_t highest) : low(lowest), size(0) {
  if (lowest > highest) throw EvaluationError("empty range given to random");
  if (__builtin_sub_overflow(highest, lowest, &size) || __builtin_add_overflow(size, 1, &size)) {
    throw EvaluationError("random range is too large");
  }
}

std::int64_t draw_uniform(Random& random, Range range) {
  return range.low + static_cast<std::int64_t>(random.up_to(range.size - 1));
}

std::int64_t draw_exponential(Random& random, Range range, double parameter) {
  if (!(parameter > 0)) {
    throw EvaluationError(
        fmt::format("exponential parameter must be greater than zero (not {})", parameter));
  }
  // The inverse of the truncated distribution, in a form that stays exact for a tiny parameter.
  return at_fraction(range, -std::log1p(random.fraction() * std::expm1(-parameter)) / parameter);
}

std::int64_t draw_gaussian(Random& random, Range range, double parameter) {
  if (!(parameter >= 2)) {
    throw EvaluationError(fmt::format("gaussian parameter must be at least 2 (not {})", parameter));
  }
  for (;;) {
    const double deviations = standard_normal(random);
    if (std::abs(deviations) < parameter) {
      return at_fraction(range, (deviations / parameter + 1) / 2);
    }
  }
}

std::int64_t draw_zipfian(Random& random, Range range, double parameter) {
  if (!(parameter >= 1.001 && parameter <= 1000)) {
    throw EvaluationError(
        fmt::format("zipfian parameter must be in range [1.001, 1000] (not {})", parameter));
  }
  if (range.size == 1) return range.low;
  // Rejection, from Devroye's "Non-Uniform Random Variate Generation", chapter X.6.
  const double exponent = parameter - 1;
  const double bound = 1 - std::pow(2.0, -exponent);
  // Proposing only ranks within the range saves hundreds of tries for a parameter near 1.
  const double within = -std::expm1(-exponent * std::log1p(static_cast<double>(range.size)));
  for (;;) {
    const double rank = std::floor(std::exp(-std::log1p(-within * random.fraction()) / exponent));
    if (rank > static_cast<double>(range.size) || rank >= 0x1p63) continue;
    const double ratio = -rank * std::expm1(-exponent * std::log1p(1 / rank));
    if (random.fraction() * ratio <= bound) {
      return range.low + (std::min(static_cast<std::int64_t>(rank), range.size) - 1);
    }
  }
}

std::int64_t hash_murmur2(std::int64_t value, std::int64_t seed) {
  // Appleby's MurmurHash64A over one 8-byte block.
  constexpr std::uint64_t multiplier = 0xC6A4A7935BD1E995;
  const auto fold = [](std::uint64_t bits) { return bits ^ bits >> 47U; };
  const std::uint64_t block = fold(value * multiplier) * multiplier;
  const std::uint64_t state = (seed ^ 8 * multiplier ^ block) * multiplier;
  return static_cast<std::int64_t>(fold(fold(state) * multiplier));
}

std::int64_t hash_fnv1a(std::int64_t value, std::int64_t seed) {
  std::uint64_t state = 0xCBF29CE484222325 ^ seed;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    state = (state ^ (static_cast<std::uint64_t>(value) >> shift & 0xFFU)) * 0x100000001B3;
  }
  return static_cast<std::int64_t>(state);
}

std::int64_t permute(std::int64_t value, std::int64_t size, std::int64_t seed) {
  if (size <= 0) throw EvaluationError("permute size parameter must be greater than zero");
  if (size == 1) return 0;
  // Each round shuffles a power-of-two block at either end, which together cover the whole range,
  // and then turns the range by a random step.
  Random random(seed);
  const auto last = static_cast<std::uint64_t>(size - 1);
  const int bits = 63 - __builtin_clzll(size);
  std::uint64_t position = static_cast<std::uint64_t>(value) % size;
  for (int round = 0; round < 6; ++round) {
    position = Shuffle(random, bits)(position);
    position = last - Shuffle(random, bits)(last - position);
    position = (position + random.up_to(last)) % size;
  }
  return static_cast<std::int64_t>(position);
}

}  // namespace pgconc::script
