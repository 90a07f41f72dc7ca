#include "pgconc/results/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "pgconc/base/random.hpp"

namespace pgconc::results {
namespace {

TEST(Statistics, CriticalValuesAreThoseOfTheTables) {
  const std::vector<std::pair<double, double>> table = {{1, 12.706}, {2, 4.303},  {4, 2.776},
                                                        {9, 2.262},  {30, 2.042}, {1e6, 1.960}};
  for (const auto& [freedom, t] : table) {
    EXPECT_NEAR(t_critical(freedom, 0.025), t, 0.0005);
    EXPECT_NEAR(t_two_sided_p(freedom, -t), 0.05, 0.0001);
  }
  EXPECT_EQ(t_two_sided_p(3, 0), 1);
  EXPECT_EQ(t_two_sided_p(3, HUGE_VAL), 0);
}

TEST(Statistics, UnknownUncertaintyIsAbsentAndNotZero) {
  EXPECT_FALSE(estimate({}));
  const Estimate single = estimate({5}).value();
  EXPECT_EQ(single.mean, 5);
  EXPECT_FALSE(single.stddev || single.ci95 || single.margin());
  EXPECT_EQ(estimate({5, 5})->margin(), 0);
}

TEST(Statistics, TheSpreadSurvivesALargeMean) {
  for (const double mean : {12.0, 1e12}) {
    const Estimate three = estimate({mean - 2, mean, mean + 2}).value();
    EXPECT_EQ(three.mean, mean);
    EXPECT_EQ(three.stddev, 2);
    EXPECT_NEAR(three.ci95->low, mean - 4.968, 0.001);
    EXPECT_NEAR(three.ci95->high, mean + 4.968, 0.001);
  }
}

TEST(Statistics, TheIntervalCoversTheTrueMeanNineteenTimesInTwenty) {
  Random random(1);
  for (const std::size_t runs : {2, 3, 10}) {
    int covered = 0;
    for (int trial = 0; trial < 5000; ++trial) {
      // A sum of twelve uniform draws is close to normal, with a mean of 6.
      std::vector<double> samples(runs);
      for (std::size_t i = 0; i < 12 * runs; ++i) samples[i / 12] += random.fraction();
      const Interval interval = estimate(samples)->ci95.value();
      covered += interval.low <= 6 && 6 <= interval.high ? 1 : 0;
    }
    EXPECT_NEAR(covered, 4750, 55) << runs;
  }
}

}  // namespace
}  // namespace pgconc::results
