#include <gmock/gmock.h>

#include <map>

#include "slow_disk/shared.hpp"

namespace pgconc::slow_disk {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr std::int64_t millisecond = 1'000'000;

/// How many of `flushes` that arrive together start at each time, in milliseconds.
std::map<std::int64_t, int> starts(Shared& shared, int flushes, std::int64_t arrival_ms) {
  std::map<std::int64_t, int> counts;
  for (int i = 0; i < flushes; ++i) ++counts[shared.admit(arrival_ms * millisecond) / millisecond];
  return counts;
}

TEST(FlushCap, OfZeroHoldsNothingBack) {
  Shared shared{};
  EXPECT_THAT(starts(shared, 1000, 7), ElementsAre(Pair(7, 1000)));
}

TEST(FlushCap, GrantsAWindowsShareAtOnceAndThenStallsToItsEnd) {
  Shared shared{};
  shared.iops = 1000;
  EXPECT_THAT(starts(shared, 250, 7), ElementsAre(Pair(7, 100), Pair(100, 100), Pair(200, 50)));
}

TEST(FlushCap, SavesNothingUpWhileIdle) {
  Shared shared{};
  shared.iops = 1000;
  EXPECT_THAT(starts(shared, 101, 5030), ElementsAre(Pair(5030, 100), Pair(5100, 1)));
}

TEST(FlushCap, IsExactOverASecondWhateverTheRate) {
  for (const int iops : {1, 3, 15, 999}) {
    Shared shared{};
    shared.iops = iops;
    EXPECT_LT(starts(shared, iops, 0).rbegin()->first, 1000);
    EXPECT_THAT(starts(shared, 1, 0), ElementsAre(Pair(1000, 1)));
  }
}

}  // namespace
}  // namespace pgconc::slow_disk
