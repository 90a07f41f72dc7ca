#include "pgconc/analysis/requirements.hpp"

#include <gmock/gmock.h>

#include "pgconc/base/error.hpp"
#include "pgconc/results/json.hpp"
#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using namespace samples;
using namespace std::chrono_literals;
using results::Cell;
using results::Results;
using results::Status;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// 1,000 transactions, whose latencies are 1 ms to 1,000 ms. One hung and was cancelled.
Cell measured_cell() {
  results::Measurement measurement;
  results::Run& run = measurement.run;
  run.committed = 990;
  run.rolled_back = 6;
  run.failed = 2;
  run.unknown = 1;
  run.drain.failed = 1;
  run.warmup.failed = 50;
  run.retries = 250;
  run.retries_by_cause.deadlock = 3;
  run.backlog = 7;
  run.anomalies = 5;
  run.elapsed_ms = 2000;
  run.tps = 495;
  for (int i = 1; i <= 1000; ++i) measurement.histograms.latency.record(i * 1ms);
  measurement.histograms.service.record(2ms);
  measurement.histograms.pool_wait.record(3ms);
  Cell made = cell("a", {});
  results::add_run(made, measurement);
  return made;
}

Results marked(std::vector<Cell> cells, std::string_view list) {
  Results results = results_of(std::move(cells));
  apply_requirements(results, parse_requirements(list));
  return results;
}

bool passes(const Cell& each, std::string_view list) {
  return meets_requirements(marked({each}, list));
}

Cell pool(const std::string& task, std::int64_t connections, double tps) {
  return summarized(cell(task, {tps}, {{"connections", connections}}));
}

TEST(Requirements, EachFigureIsTheOneItNames) {
  const std::pair<const char*, double> cases[] = {
      {"p50<1s", 500},    {"median<1s", 500},    {"p95<1s", 950},         {"P99 < 1 s", 990},
      {"p99.9<1s", 999},  {"p999<1s", 999},      {"min<1s", 1},           {"max<1s", 1000},
      {"mean<1s", 500.5}, {"service_p99<1s", 2}, {"pool-wait-max<1s", 3}, {"time<1s", 2000},
      {"tps>1", 495},     {"failed<1", 4},       {"failed<1%", 0.4},      {"retries<1", 250},
      {"retries<1%", 25}, {"deadlocks=0", 3},    {"rolled_back<1", 6},    {"backlog=0", 7},
      {"anomalies=0", 5},
  };
  const Cell each = measured_cell();
  for (const auto& [text, expected] : cases) {
    EXPECT_NEAR(parse_requirements(text).front().measure(each).value(), expected, expected * 0.008)
        << text;
  }
}

TEST(Requirements, TheSignDecidesAtTheLimit) {
  const Cell each = measured_cell();
  for (const char* text :
       {"max<=1s,failed<5", "max≤1000ms,failed<5", "failed<=0.4%", "tps>=495", "failed=4"}) {
    EXPECT_TRUE(passes(each, text)) << text;
  }
  for (const char* text :
       {"max<1s,failed<5", "failed<0.4%", "tps>495", "failed==0", "tps>1,max<1s"}) {
    EXPECT_FALSE(passes(each, text)) << text;
  }
}

TEST(Requirements, AFailureCountsAsTooSlowUnlessALimitAllowsIt) {
  // Four in a thousand failed, which moves the rank of p99 from 990 to 994.
  const Cell each = measured_cell();
  for (const char* text : {"p99<1s", "p50<510ms", "min<2ms"})
    EXPECT_TRUE(passes(each, text)) << text;
  for (const std::string text : {"p99.9<1h", "max<1h", "mean<1h", "time<1h", "service_max<1h"}) {
    EXPECT_FALSE(passes(each, text)) << text;
    EXPECT_TRUE(passes(each, text + ",failed<1%")) << text;
  }
  Cell gives_up = each;
  gives_up.runs[0].failed = 660;
  EXPECT_FALSE(passes(gives_up, "p50<800ms"));
  EXPECT_TRUE(passes(gives_up, "p50<850ms"));
}

TEST(Requirements, ADeadlockThatIsNotRetriedIsOneToo) {
  Cell each = measured_cell();
  each.errors = {{"40P01", 2, "deadlock detected"}};
  EXPECT_TRUE(passes(each, "deadlocks=5"));
}

TEST(Requirements, MistakesNameTheirCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "no requirement"},
      {"p99", "in quotes"},
      {"p99<", "a figure, a sign and a limit"},
      {"<5ms", "a figure, a sign and a limit"},
      {"p99<50", "write it with a unit"},
      {"p101<5ms", "unknown figure 'p101'"},
      {"faild<1%", "did you mean 'failed'?"},
      {"failed<0.1", "write it with %"},
      {"failed<-1%", "not a count or a percentage"},
      {"tps>5%", "not a number of transactions"},
      {"tps>1,000", "write 1000, not 1,000"},
      {"tps=>5", "'=>' is not one of"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse_requirements(each.first); },
                ThrowsMessage<UsageError>(HasSubstr(each.second)));
  }
}

TEST(Requirements, ACellWithNothingToShowNeverPasses) {
  const Cell good = cell("a", {100});
  ASSERT_TRUE(passes(good, "failed=0"));
  EXPECT_FALSE(passes(good, "anomalies=0"));
  EXPECT_FALSE(passes(good, "p99<1h"));
  EXPECT_FALSE(passes(cell("a", {}), "failed=0"));
  EXPECT_FALSE(passes(cell("a", {0}), "failed=0"));
  EXPECT_FALSE(passes(with_failed_check(good), "failed=0"));
  for (const Status status : {Status::failed, Status::interrupted, Status::skipped}) {
    EXPECT_FALSE(passes(ended(good, status), "failed=0"));
  }
}

TEST(Requirements, ASkippedCellDoesNotFailTheOthers) {
  EXPECT_TRUE(meets_requirements(
      marked({cell("a", {100}), ended(cell("b", {}), Status::skipped)}, "failed=0")));
}

TEST(Requirements, ASweepPassesByItsSmallestPassingPool) {
  const Results results =
      marked({pool("a", 40, 900), pool("a", 5, 100), pool("a", 20, 800)}, "tps>500");
  EXPECT_TRUE(meets_requirements(results));
  EXPECT_EQ(pool_sweeps(results).at(0).smallest_passing, &results.cells[2]);
}

TEST(Requirements, EachTaskNeedsAPoolOfItsOwnThatPasses) {
  const Results results = marked(
      {pool("a", 5, 900), pool("a", 10, 900), pool("b", 5, 100), pool("b", 10, 200)}, "tps>500");
  EXPECT_FALSE(meets_requirements(results));
  EXPECT_EQ(pool_sweeps(results).at(1).smallest_passing, nullptr);
}

TEST(Requirements, MarksSurviveTheResultsFile) {
  const Results read =
      results::from_json(results::to_json(marked({measured_cell()}, "tps > 1, failed<0.1%")), "f");
  EXPECT_THAT(read.requirements, ElementsAre("tps>1", "failed<0.1%"));
  const results::RequirementResult mark = read.cells[0].compliance.value().marks.at(1);
  EXPECT_FALSE(mark.ok);
  EXPECT_EQ(mark.measured, 0.4);
  EXPECT_EQ(mark.unit, "%");
  EXPECT_FALSE(meets_requirements(read));
}

}  // namespace
}  // namespace pgconc::analysis
