#pragma once

#include <array>
#include <string>
#include <string_view>

#include "pgconc/base/random.hpp"

/// The order-entry task, derived from TPC-C. Clause numbers are those of its revision 5.11.
namespace pgconc::workloads::tpcc {

inline constexpr int item_count = 100'000;
inline constexpr int district_count = 10;     ///< of a warehouse
inline constexpr int customer_count = 3'000;  ///< of a district, which starts with an order each
inline constexpr int fewest_lines = 5;
inline constexpr int most_lines = 15;

/// Both ends are included.
inline int uniform(Random& random, int low, int high) {
  return low + static_cast<int>(random.up_to(static_cast<std::uint64_t>(high - low)));
}

inline bool chance(Random& random, int percent) {
  return uniform(random, 1, 100) <= percent;
}

/// The skewed distribution of clause 2.1.6.
struct NuRand {
  int a = 0;
  int low = 0;
  int high = 0;
  int c = 0;

  int draw(Random& random) const {
    const int mask = uniform(random, 0, a);
    return ((mask | uniform(random, low, high)) + c) % (high - low + 1) + low;
  }
};

/// Every load uses this one, so that a run knows its constant whoever made the load.
inline constexpr NuRand loaded_names{255, 0, 999, 157};

/// Spells the three digits of `number`: 371 is PRICALLYOUGHT. It is short enough to need no heap.
inline std::string last_name(int number) {
  constexpr std::array<std::string_view, 10> syllables = {"BAR", "OUGHT", "ABLE",  "PRI",   "PRES",
                                                          "ESE", "ANTI",  "CALLY", "ATION", "EING"};
  std::string name;
  for (const int digit : {number / 100, number / 10 % 10, number % 10}) name += syllables[digit];
  return name;
}

/// 1234 with two decimals is "12.34". Money is never a floating-point number.
inline std::string decimal(int units, std::size_t decimals) {
  std::string text = std::to_string(units);
  if (text.size() <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  return text.insert(text.size() - decimals, 1, '.');
}

}  // namespace pgconc::workloads::tpcc
