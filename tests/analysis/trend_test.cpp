#include "pgconc/analysis/trend.hpp"

#include <gmock/gmock.h>

#include "pgconc/base/error.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using testing::ElementsAre;

SavedResults day(int number, std::vector<results::Cell> cells) {
  SavedResults file{std::to_string(number), results_of(std::move(cells))};
  file.results.environment.started = "2025-03-0" + file.name + "T02:00:00Z";
  return file;
}

TrendStep largest_step(const Trend& trend) {
  return trend.histories.at(trend.largest.value()).largest_step.value();
}

TEST(Trend, OrdersFilesByDateAndSaysWhatChangedAtTheLargestStep) {
  std::vector files = {day(3, {cell("a", steady(600))}), day(1, {cell("a", steady(1000))}),
                       day(4, {cell("a", steady(620))}), day(2, {cell("a", steady(950))})};
  files[0].results.environment.system = "Linux 6";
  const Trend trend = trend_of(files);
  EXPECT_THAT(trend.files, ElementsAre(&files[1], &files[3], &files.front(), &files[2]));
  EXPECT_EQ(largest_step(trend).to, 2U);
  EXPECT_NEAR(largest_step(trend).change.ratio.value(), 600.0 / 950, 1e-9);
  EXPECT_THAT(trend.differences, ElementsAre(Difference{"system", "", "Linux 6"}));
}

TEST(Trend, AStepSpansFilesInWhichTheCellHasNoThroughput) {
  const std::vector files = {day(1, {cell("a", steady(1000))}), day(2, {cell("b", steady(1))}),
                             day(3, {ended(cell("a", {5}), results::Status::failed)}),
                             day(4, {cell("a", steady(500))})};
  const Trend trend = trend_of(files);
  EXPECT_EQ(largest_step(trend).from, 0U);
  EXPECT_EQ(largest_step(trend).to, 3U);
  EXPECT_FALSE(trend.histories.at(1).largest_step);
}

TEST(Trend, StepsAreSizedAsRatios) {
  const std::vector files = {day(1, {cell("a", steady(100)), cell("b", steady(100))}),
                             day(2, {cell("a", steady(170)), cell("b", steady(50))})};
  EXPECT_EQ(trend_of(files).largest, 1U);
}

TEST(Trend, AClearStepOutranksALargerOneThatMayBeNoise) {
  const std::vector files = {day(1, {cell("a", {10, 1000}), cell("b", steady(100))}),
                             day(2, {cell("a", {100, 9000}), cell("b", steady(80))})};
  EXPECT_EQ(trend_of(files).largest, 1U);
}

TEST(Trend, FilesWithNoCellInCommonHaveNoStep) {
  const std::vector files = {day(1, {cell("a", {1})}), day(2, {cell("b", {1})})};
  EXPECT_FALSE(trend_of(files).largest);
}

TEST(Trend, AFileWithoutADateIsRefused) {
  const std::vector<SavedResults> files = {day(1, {}), {"undated.json", {}}};
  EXPECT_THROW(trend_of(files), UsageError);
}

}  // namespace
}  // namespace pgconc::analysis
