#include "pgconc/plan/capacity_search.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pgconc::plan {
namespace {

/// What the search confirms, or 0. `runs` counts its probes and confirmations.
template <typename Search = CapacitySearch, typename Passes>
double highest_load(Search search, const Passes& passes, int& runs) {
  for (; const std::optional<double> load = search.next_probe(); ++runs)
    search.report_probe(*load, passes(*load));
  for (int tries = 0; tries < CapacitySearch::most_confirmations; ++tries) {
    const std::optional<double> load = search.candidate();
    if (!load) break;
    ++runs;
    if (passes(*load)) return *load;
    search.report_miss(*load);
  }
  return 0;
}

TEST(CapacitySearch, FindsEveryWholeLimitExactly) {
  for (int limit = 0; limit <= 20; ++limit) {
    int runs = 0;
    const auto passes = [&](double load) { return load <= limit; };
    EXPECT_EQ(highest_load({1, 16, true}, passes, runs), std::min(limit, 16));
  }
}

TEST(CapacitySearch, ComesWithinATenthThoughProbesAreNoisy) {
  std::mt19937_64 random(20);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::uniform_real_distribution<double> share;
  std::normal_distribution<double> noise(1, 0.02);
  int hits = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const double limit = 150 * std::pow(100, share(random));
    const auto passes = [&](double load) {
      return load < limit * noise(random) && share(random) > 0.02;
    };
    int runs = 0;
    const double found = highest_load({100, 20'000, false}, passes, runs);
    hits += std::abs(found / limit - 1) <= 0.1 ? 1 : 0;
    EXPECT_LE(runs, CapacitySearch::most_probes + CapacitySearch::most_confirmations);
  }
  EXPECT_GE(hits, 180);
}

TEST(CapacitySearch, StepsDownUntilALoadIsConfirmed) {
  for (const double limit : {100, 900, 3000}) {
    CapacitySearch search(100, 20'000, false);
    while (const std::optional<double> load = search.next_probe())
      search.report_probe(*load, *load <= 5000);
    int runs = 0;
    const double found = highest_load(
        search, [&](double load) { return load <= limit; }, runs);
    EXPECT_TRUE(found >= 100 && found <= limit) << found;
  }
}

TEST(PoolSearch, FindsTheSmallestThoughLargePoolsMissToo) {
  for (int least = 1; least <= 70; ++least) {
    int runs = 0;
    const auto passes = [&](double size) { return size >= least && size <= 2 * least; };
    EXPECT_EQ(highest_load(PoolSearch(1, 64), passes, runs), least <= 64 ? least : 0);
  }
}

TEST(PoolSearch, StepsUpUntilASizeIsConfirmed) {
  PoolSearch search(1, 64);
  search.report_probe(1, true);
  int runs = 0;
  EXPECT_EQ(highest_load(
                search, [](double size) { return size >= 3; }, runs),
            3);
  EXPECT_EQ(highest_load(
                search, [](double size) { return size >= 40; }, runs),
            64);
}

}  // namespace
}  // namespace pgconc::plan
