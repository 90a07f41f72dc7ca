#include "inputs.hpp"

#include <algorithm>

namespace pgconc::explore {

std::array<std::int64_t, 2> Focus::within(std::int64_t low, std::int64_t high) const {
  if (low == high || kind == Kind::ends) return {low, high};
  if (kind == Kind::near) {
    const std::int64_t first = std::clamp(value, low, high);
    return {first, first < high ? first + 1 : first - 1};
  }
  Random random(Random::derive(Random::derive(value, low), high));
  const auto any = [&] {
    // Tables often have rows for only one end of a range, and branches test for the other.
    const std::uint64_t choice = random.up_to(3);
    if (choice < 2) return choice == 0 ? low : high;
    return low + static_cast<std::int64_t>(random.up_to(high - low));
  };
  const std::int64_t first = any();
  const std::int64_t second = any();
  return {first, second != first ? second : first < high ? first + 1 : first - 1};
}

std::int64_t FocusedDraws::integer(std::int64_t low, std::int64_t high) {
  lows_.insert(low);
  return focus_.within(low, high)[next_pick()];
}

std::size_t FocusedDraws::row(const script::Samples& samples) {
  const std::size_t pick = next_pick();
  const auto chosen = focus_.rows.find(samples.name());
  return chosen == focus_.rows.end() ? 0 : chosen->second[pick];
}

double FocusedDraws::seed() {
  const std::uint64_t stream = next_pick() + 2 * static_cast<std::uint64_t>(focus_.kind);
  return Random(Random::derive(focus_.value, stream)).fraction();
}

}  // namespace pgconc::explore
