#include "pgconc/analysis/precision.hpp"

#include <gmock/gmock.h>

#include "pgconc/results/json.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;

constexpr results::PrecisionGoal goal{0.02, 7};

bool wants_more(const Throughputs& throughputs) {
  return wants_another_run(summarized(cell("a", throughputs)), goal);
}

TEST(Precision, TakesFiveRunsHoweverWellTheyAgree) {
  EXPECT_TRUE(wants_more({}));
  EXPECT_TRUE(wants_more({100, 100, 100, 100}));
  EXPECT_FALSE(precision_of(summarized(cell("a", {100, 100, 100, 100})), goal).reached);
  EXPECT_FALSE(wants_more({100, 100, 100, 100, 100}));
}

TEST(Precision, ANoisyCellRunsUpToTheCap) {
  EXPECT_TRUE(wants_more({90, 110, 90, 110, 90, 110}));
  EXPECT_FALSE(wants_more({90, 110, 90, 110, 90, 110, 90}));
}

TEST(Precision, ACellThatCommitsNothingStopsWithoutReachingIt) {
  EXPECT_FALSE(wants_more({0, 0, 0, 0, 0}));
  EXPECT_FALSE(precision_of(summarized(cell("a", {0, 0, 0, 0, 0})), goal).reached);
}

TEST(Precision, TheResultsFileSaysWhereItWasNotReached) {
  results::Results results = results_of({summarized(cell("a", steady(100))),
                                         summarized(cell("b", {98, 99, 100, 101, 102})),
                                         summarized(cell("c", {96, 98, 100, 102, 104}))});
  apply_precision(results, goal);
  const results::Results read = results::from_json(results::to_json(results), "file");
  EXPECT_EQ(read.precision.value().max_repetitions, 7);
  EXPECT_TRUE(read.cells[0].precision.value().reached);
  // t(4) = 2.776, and the standard error is the root of a half.
  EXPECT_NEAR(read.cells[1].precision.value().margin.value(), 0.01963, 1e-5);
  EXPECT_FALSE(read.cells[2].precision.value().reached);
}

}  // namespace
}  // namespace pgconc::analysis
