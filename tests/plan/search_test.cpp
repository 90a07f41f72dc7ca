#include "pgconc/plan/search.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>
#include <set>

namespace pgconc::plan {
namespace {

struct Outcome {
  std::optional<double> best;
  std::set<double> tried;
};

/// `throughput` is given the value and the heat's number; zero makes the value unacceptable.
Outcome search(ValueSearch search, const std::function<double(double, int)>& throughput) {
  Outcome outcome;
  for (int heat = 0; !search.heat().empty(); ++heat) {
    std::map<double, std::vector<double>> seen;
    for (const double value : search.heat()) {
      outcome.tried.insert(value);
      std::vector<double>& runs = seen[value];
      for (int run = 0; run < 3; ++run) runs.push_back(throughput(value, heat));
      if (runs.front() == 0) runs.clear();
    }
    search.report(seen);
  }
  outcome.best = search.best();
  return outcome;
}

/// Shaped as commit_delay's curve is: 1 at the peak, and 0.55 far from it.
double hill(double value, double peak) {
  return 0.55 + 0.45 * std::exp(-std::pow(std::log((value + 1) / peak), 2));
}

TEST(ValueSearch, GetsWithinATenthOfANoisyPeakAnywhereInTheRange) {
  std::mt19937 random(1);
  std::normal_distribution noise(1.0, 0.05);
  int near = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const double peak = 100 * std::pow(50, trial / 500.0);
    const Outcome outcome = search({0, 5000, true}, [&](double value, int /*heat*/) {
      return hill(value, peak) * noise(random);
    });
    ASSERT_LE(outcome.tried.size(), ValueSearch::most_probes);
    near += hill(outcome.best.value_or(0), peak) >= 0.9 ? 1 : 0;
  }
  EXPECT_GE(near, 485);
}

TEST(ValueSearch, IsNotMisledByAMachineThatDriftsBetweenHeats) {
  const auto best_with = [](double drift) {
    return search({0, 5000, true},
                  [&](double value, int heat) { return hill(value, 600) * std::pow(drift, heat); })
        .best;
  };
  EXPECT_EQ(best_with(2), best_with(1));
  EXPECT_EQ(best_with(0.5), best_with(1));
}

TEST(ValueSearch, ClosesInOnTheEdgeOfWhatIsAcceptable) {
  const Outcome outcome =
      search({100, 200, true}, [](double value, int /*heat*/) { return value > 165 ? 0 : value; });
  EXPECT_THAT(outcome.best, testing::Optional(testing::AllOf(testing::Ge(161), testing::Le(165))));
}

TEST(ValueSearch, HasNoBestWhereNothingIsAcceptable) {
  EXPECT_EQ(search({0, 10, true}, [](double /*value*/, int /*heat*/) { return 0; }).best,
            std::nullopt);
}

TEST(ValueSearch, TriesBothEndsAndNothingBeyondThem) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const bool whole = trial % 2 == 0;
    const double low = trial % 3 == 0 ? -1 : static_cast<double>(random() % 1000);
    const double high = low + 1 + static_cast<double>(random() % (1U << (trial % 24U)));
    const Outcome outcome = search({low, high, whole}, [&](double /*value*/, int /*heat*/) {
      return 1.0 + static_cast<double>(random() % 100);
    });
    EXPECT_EQ(*outcome.tried.begin(), low);
    EXPECT_EQ(*outcome.tried.rbegin(), high);
    for (const double value : outcome.tried) EXPECT_TRUE(!whole || value == std::round(value));
  }
}

TEST(ValueSearch, TriesEachOfAFewWholeNumbers) {
  EXPECT_THAT(ValueSearch(0, 5, true).heat(), testing::ElementsAre(0, 1, 2, 3, 4, 5));
}

}  // namespace
}  // namespace pgconc::plan
