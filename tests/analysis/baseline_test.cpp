#include "pgconc/analysis/baseline.hpp"

#include <gmock/gmock.h>

#include "pgconc/base/error.hpp"
#include "pgconc/results/json.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using results::Results;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t none = -1;

Results levels_and_tasks() {
  return results_of({cell("a", steady(1000), {{"isolation", "read_committed"}}),
                     cell("a", steady(500), {{"isolation", "serializable"}}),
                     cell("b", steady(200), {{"isolation", "read_committed"}}),
                     cell("b", steady(200), {{"isolation", "serializable"}})});
}

/// The index of each cell's counterpart.
std::vector<std::int64_t> references(Results results, std::string_view name) {
  apply_baseline(results, find_baseline(name, results));
  std::vector<std::int64_t> indexes;
  for (const results::Cell& each : results.cells) {
    indexes.push_back(each.against_baseline ? each.against_baseline->cell.value_or(none) : none);
  }
  return indexes;
}

void expect_refusal(const Results& results, std::string_view name, const std::string& message) {
  EXPECT_THAT([&] { find_baseline(name, results); }, ThrowsMessage<UsageError>(HasSubstr(message)));
}

TEST(Baseline, TakesEverySpellingOfALevel) {
  for (const char* name : {"read_committed", "READ COMMITTED", " read-committed",
                           "isolation=read_committed", "isolation = Read Committed"}) {
    EXPECT_THAT(references(levels_and_tasks(), name), ElementsAre(none, 0, none, 2)) << name;
  }
}

TEST(Baseline, ATaskIsComparedUnderEqualConditions) {
  EXPECT_THAT(references(levels_and_tasks(), "b"), ElementsAre(2, 3, none, none));
}

TEST(Baseline, ItsRatiosSurviveTheResultsFile) {
  Results results = levels_and_tasks();
  apply_baseline(results, find_baseline("read_committed", results));
  const Results read = results::from_json(results::to_json(results), "file");
  EXPECT_EQ(read.baseline.value().axis, "isolation");
  const results::BaselineChange change = read.cells[1].against_baseline.value();
  EXPECT_NEAR(change.ratio.value(), 0.5, 1e-9);
  EXPECT_EQ(change.verdict, results::Verdict::slower);
  EXPECT_EQ(read.cells[3].against_baseline.value().verdict, results::Verdict::no_clear_change);
}

TEST(Baseline, ANewOneLeavesNothingOfTheLast) {
  Results results = levels_and_tasks();
  apply_baseline(results, find_baseline("read_committed", results));
  apply_baseline(results, find_baseline("serializable", results));
  EXPECT_FALSE(results.cells[1].against_baseline);
  EXPECT_NEAR(results.cells[0].against_baseline.value().ratio.value(), 2, 1e-9);
}

TEST(Baseline, AVariableThatOneTaskDoesNotReadAgreesWithAnyValue) {
  const Results results = results_of({cell("insert", {1}), cell("update", {1}, {{"rows", 100}}),
                                      cell("update", {1}, {{"rows", 5000}})});
  EXPECT_THAT(references(results, "insert"), ElementsAre(none, 0, 0));
  EXPECT_THAT(references(results, "rows=100"), ElementsAre(none, none, 1));
  expect_refusal(results, "update", "no other cell differs");
}

TEST(Baseline, AVariantMayDifferInAllThatItFixes) {
  const auto variant = [](const char* name, const char* task, const char* protocol) {
    return cell(task, {1}, {{"variant", name}, {"protocol", protocol}});
  };
  const Results results =
      results_of({variant("naive", "a", "simple"), variant("naive", "b", "simple"),
                  variant("tuned", "b", "extended"), variant("tuned", "c", "extended")});
  EXPECT_THAT(references(results, "naive"), ElementsAre(none, none, 1, none));
}

TEST(Baseline, AValueOfTwoAxesNeedsTheAxisNamed) {
  const Results results = results_of({cell("a", {1}, {{"threads", 10}, {"define.n", 10}}),
                                      cell("a", {1}, {{"threads", 20}, {"define.n", 10}}),
                                      cell("a", {1}, {{"threads", 10}, {"define.n", 20}})});
  expect_refusal(results, "10", "write threads=10 or define.n=10");
  EXPECT_THAT(references(results, "n=10"), ElementsAre(none, none, 0));
}

TEST(Baseline, AMistakeNamesTheNearestValue) {
  expect_refusal(levels_and_tasks(), "serialisable", "did you mean 'serializable'?");
  expect_refusal(levels_and_tasks(), "all", "unknown baseline 'all'");
  expect_refusal(levels_and_tasks(), "task=serializable", "unknown baseline");
  expect_refusal(results_of({cell("a", {1})}), "a", "no condition varies");
}

}  // namespace
}  // namespace pgconc::analysis
