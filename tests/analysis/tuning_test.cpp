#include "pgconc/analysis/tuning.hpp"

#include <gmock/gmock.h>

#include "pgconc/analysis/requirements.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using results::Results;
using results::Verdict;
using samples::steady;

/// The reference, a probe that was very lucky, and the winner.
Results searched(const samples::Throughputs& reference, const samples::Throughputs& winner) {
  const auto cell = [](const char* phase, std::int64_t value, const samples::Throughputs& runs) {
    return samples::summarized(samples::cell("a", runs, {{"phase", phase}, {"set.x", value}}));
  };
  Results results = samples::results_of(
      {cell("fresh", 0, reference), cell("probe", 7, steady(9000)), cell("fresh", 7, winner)});
  results.tunings.push_back({"x", {}, {1}, 2, 0});
  judge_tunings(results);
  return results;
}

TEST(Tuning, TakesTheGainFromTheFreshRunsAlone) {
  const Results results = searched(steady(1000), steady(1500));
  EXPECT_EQ(results.tunings[0].gain.verdict, Verdict::faster);
  EXPECT_NEAR(results.tunings[0].gain.ratio.value_or(0), 1.5, 1e-9);
  EXPECT_EQ(recommended(results, results.tunings[0]), &results.cells[2]);
}

TEST(Tuning, SeldomClaimsAGainFromASettingThatChangesNothing) {
  Random random(1);
  int claims = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const samples::Throughputs reference = samples::noisy(random, 1000, 0.05, 5);
    const Results results = searched(reference, samples::noisy(random, 1000, 0.05, 5));
    claims += recommended(results, results.tunings[0]) == &results.cells[2] ? 1 : 0;
  }
  EXPECT_LE(claims, 16);
}

TEST(Tuning, MeetsTheRequirementsIfTheCellThatItRecommendsDoes) {
  const auto meets = [](const char* requirement) {
    Results results = searched(steady(1000), steady(1500));
    apply_requirements(results, parse_requirements(requirement));
    return meets_requirements(results);
  };
  EXPECT_TRUE(meets("tps>1200"));
  EXPECT_TRUE(meets("tps<1200"));
  EXPECT_FALSE(meets("tps>2000"));
}

}  // namespace
}  // namespace pgconc::analysis
