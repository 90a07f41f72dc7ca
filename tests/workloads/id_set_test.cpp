#include "../../src/workloads/ledger/id_set.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

namespace pgconc::workloads {
namespace {

std::set<std::int64_t> ids_in(const std::vector<results::IdRange>& ranges) {
  std::set<std::int64_t> ids;
  for (const results::IdRange& range : ranges) {
    for (std::int64_t id = range.first; id <= range.last; ++id) ids.insert(id);
  }
  return ids;
}

TEST(IdSet, AgreesWithAPlainSet) {
  std::mt19937_64 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<std::int64_t> ids(60);
  std::iota(ids.begin(), ids.end(), 1);
  const auto fill = [&](IdSet& set) {
    std::shuffle(ids.begin(), ids.end(), random);
    std::set<std::int64_t> plain;
    for (std::size_t i = random() % (ids.size() + 1); i > 0; --i) {
      set.add(ids[i - 1]);
      plain.insert(ids[i - 1]);
    }
    return plain;
  };
  for (int round = 0; round < 300; ++round) {
    IdSet some;
    IdSet others;
    std::set<std::int64_t> expected = fill(some);
    EXPECT_EQ(ids_in(some.ranges()), expected);
    const auto starts_range = [&](std::int64_t id) { return expected.count(id - 1) == 0; };
    EXPECT_EQ(some.range_count(), std::count_if(expected.begin(), expected.end(), starts_range));
    for (const std::int64_t id : fill(others)) expected.erase(id);
    const std::vector<results::IdRange> beyond = ranges_beyond(some.ranges(), others.ranges());
    EXPECT_EQ(ids_in(beyond), expected);
    EXPECT_EQ(count_of(beyond), expected.size());
  }
}

}  // namespace
}  // namespace pgconc::workloads
