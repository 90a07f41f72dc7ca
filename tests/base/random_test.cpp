#include "pgconc/base/random.hpp"

#include <gtest/gtest.h>

#include <set>

namespace pgconc {
namespace {

TEST(Random, ASeedRepeatsItsSequence) {
  Random first(7);
  Random second(7);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(first.next(), second.next());
}

TEST(Random, StreamsOfNeighbouringSeedsShareNoValues) {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    for (std::uint64_t stream = 0; stream < 30; ++stream) {
      Random random(Random::derive(seed, stream));
      for (int i = 0; i < 10; ++i) seen.insert(random.next());
    }
  }
  EXPECT_EQ(seen.size(), 9000U);
}

TEST(Random, AWideRangeHasNoBiasTowardsItsStart) {
  // A remainder would put half of the draws in the first third.
  constexpr std::uint64_t third = std::uint64_t{1} << 62U;
  Random random(1);
  int in_first_third = 0;
  for (int i = 0; i < 30'000; ++i) in_first_third += random.up_to(3 * third - 1) < third ? 1 : 0;
  EXPECT_NEAR(in_first_third, 10'000, 400);
}

}  // namespace
}  // namespace pgconc
