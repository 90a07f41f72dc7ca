#include "pgconc/plan/capacity_search.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pgconc::plan {
namespace {

/// What the search confirms, or 0. `runs` counts its probes and confirmations.
template <typename Passes>
double highest_load(CapacitySearch search, const Passes& passes, int& runs) {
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
    EXPECT_LE(runs, 12);
  }
  EXPECT_GE(hits, 180);
}

}  // namespace
}  // namespace pgconc::plan
