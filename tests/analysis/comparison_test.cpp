#include "pgconc/analysis/comparison.hpp"

#include <gmock/gmock.h>

#include "pgconc/analysis/gate.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using results::Cell;
using results::Results;
using results::Status;
using testing::ElementsAre;
using testing::IsEmpty;
using Outcome = Gate::Outcome;

TEST(Comparison, MatchesByConditionsWhateverTheOrder) {
  const Results before =
      results_of({cell("a", steady(100)), cell("b", steady(200)), cell("c", {1})});
  const Results after =
      results_of({cell("d", {1}), cell("b", steady(100)), cell("a", steady(100))});
  const Comparison comparison = compare(before, after);
  ASSERT_EQ(comparison.matches.size(), 2U);
  EXPECT_EQ(comparison.matches[0].reference, &before.cells[1]);
  EXPECT_NEAR(comparison.matches[0].change.ratio.value(), 0.5, 1e-9);
  EXPECT_THAT(comparison.only_before, ElementsAre(&before.cells[2]));
  EXPECT_THAT(comparison.only_after, ElementsAre(&after.cells.front()));
}

TEST(Comparison, AnAxisThatAnOlderReleaseLackedMatchesOnlyItsDefault) {
  const Results before = results_of({cell("a", steady(100))});
  const Results after = results_of({cell("a", steady(100), {{"protocol", "simple"}}),
                                    cell("a", steady(100), {{"protocol", "prepared"}})});
  const Comparison comparison = compare(before, after);
  ASSERT_EQ(comparison.matches.size(), 1U);
  EXPECT_EQ(comparison.matches[0].subject, &after.cells[1]);
}

TEST(Comparison, CellsWithEqualConditionsPairUpInOrder) {
  const Results both = results_of({cell("a", steady(100)), cell("a", steady(200))});
  const Comparison comparison = compare(both, both);
  ASSERT_EQ(comparison.matches.size(), 2U);
  for (const Match& match : comparison.matches) EXPECT_EQ(match.reference, match.subject);
}

TEST(Gate, PassesOnlyOnEvidence) {
  const Cell good = cell("a", steady(1000));
  const Cell other = cell("b", steady(1000));
  const Cell failed = ended(other, Status::failed);
  const Cell skipped = ended(other, Status::skipped);
  const struct {
    const char* name;
    std::vector<Cell> before;
    std::vector<Cell> after;
    Outcome outcome;
  } cases[] = {
      {"unchanged", {good}, {good}, Outcome::passed},
      {"faster", {good}, {cell("a", steady(2000))}, Outcome::passed},
      {"slower by less", {good}, {cell("a", steady(910))}, Outcome::passed},
      {"slower by just that", {good}, {cell("a", steady(900))}, Outcome::failed},
      {"stalled", {good}, {cell("a", {0, 0, 0})}, Outcome::failed},
      {"failed check", {good}, {with_failed_check(good)}, Outcome::failed},
      {"failed cell", {good, other}, {good, failed}, Outcome::failed},
      {"still failing", {good, failed}, {good, failed}, Outcome::failed},
      {"new cell fails", {good}, {good, failed}, Outcome::failed},
      {"recovered", {good, failed}, {good, other}, Outcome::passed},
      {"always skipped", {good, skipped}, {good, skipped}, Outcome::passed},
      {"newly skipped", {good, other}, {good, skipped}, Outcome::undecided},
      {"interrupted", {good, other}, {good, ended(other, Status::interrupted)}, Outcome::undecided},
      {"one run", {good, other}, {good, cell("b", {1000})}, Outcome::undecided},
      {"nothing in common", {good}, {other}, Outcome::undecided},
      {"no cells", {}, {}, Outcome::undecided},
  };
  for (const auto& each : cases) {
    const Results before = results_of(each.before);
    const Results after = results_of(each.after);
    EXPECT_EQ(check_regressions(compare(before, after), {0.1}).outcome, each.outcome) << each.name;
  }
}

TEST(Gate, NamesCellsTooNoisyToShowARegression) {
  const Results before = results_of({cell("a", steady(1000)), cell("b", {500, 1000, 2000})});
  const Results after = results_of({cell("a", steady(1000)), cell("b", {400, 700, 1500})});
  const Gate gate = check_regressions(compare(before, after), {0.1});
  EXPECT_EQ(gate.outcome, Outcome::passed);
  EXPECT_THAT(gate.noisy, ElementsAre(&after.cells[1]));
}

class Differences : public testing::Test {
 protected:
  Differences() {
    before_.targets = {{"/tmp/one", true, "15.18", true, 0.40, false, {{"work_mem", "8MB"}}}};
    before_.tasks = {{"a", "", {}, {}, {{"a.sql", "BEGIN;\nSELECT 1;\nCOMMIT;"}}}};
    for (Cell& each : before_.cells) each.transactions = 1;
    after_ = before_;
  }

  std::vector<Difference> found() const { return compare(before_, after_).differences; }

  Results before_ = results_of({cell("a", {1}), cell("b", {1})});
  Results after_;
};

TEST_F(Differences, LeaveOutWhatIsNeverTheSameTwice) {
  after_.environment.started = "2030-01-01T00:00:00Z";
  after_.environment.seed = 7;
  after_.targets[0].name = "/tmp/two";
  after_.targets[0].flush_ms = 0.45;
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Differences, NameTheMachineAndTheServersSettings) {
  after_.environment.cores = 8;
  after_.targets[0].flush_ms = 4;
  after_.targets[0].settings = {{"jit", "off"}};
  EXPECT_THAT(found(),
              ElementsAre(Difference{"cores", "0", "8"}, Difference{"flush ms", "0.4", "4"},
                          Difference{"jit", "(default)", "off"},
                          Difference{"work_mem", "8MB", "(default)"}));
}

TEST_F(Differences, NameARunLengthOnceForAllCells) {
  for (Cell& each : after_.cells) each.duration_ms = 30'000;
  EXPECT_THAT(found(), ElementsAre(Difference{"run length", "1 transaction a client", "30s"}));
}

TEST_F(Differences, NameTheWeightsOfAMix) {
  before_.tasks[0].description = "a.sql@1 + b.sql@1";
  after_.tasks[0].description = "a.sql@9 + b.sql@1";
  EXPECT_THAT(found(), ElementsAre(Difference{"a", "a.sql@1 + b.sql@1", "a.sql@9 + b.sql@1"}));
}

TEST_F(Differences, ShowTheFirstLineOfSqlThatChanged) {
  after_.tasks[0].files = {{"new/a.sql", "BEGIN;\nSELECT 2;\nCOMMIT;"}, {"setup.sql", ""}};
  EXPECT_THAT(found(), ElementsAre(Difference{"SQL of a: a.sql, line 2", "SELECT 1;", "SELECT 2;"},
                                   Difference{"SQL of a: setup.sql", "absent", "present"}));
}

}  // namespace
}  // namespace pgconc::analysis
