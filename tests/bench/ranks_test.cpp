#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "bench/ranks/launcher.hpp"
#include "bench/ranks/messages.hpp"
#include "bench/ranks/shares.hpp"
#include "engine/schedulers/arrivals.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/workloads/catalogue.hpp"

namespace pgconc::bench::ranks {
namespace {

using namespace std::chrono_literals;
using results::Measurement;
using testing::ElementsAre;
using testing::FieldsAre;

std::optional<Launcher> under(const std::map<std::string, std::string>& variables) {
  return detect_launcher([&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

TEST(Launchers, AreKnownByTheirVariables) {
  const auto is_third_of_four = testing::Optional(FieldsAre(testing::_, 2, 4));
  EXPECT_THAT(under({{"OMPI_COMM_WORLD_RANK", "2"}, {"OMPI_COMM_WORLD_SIZE", "4"}}),
              is_third_of_four);
  EXPECT_THAT(under({{"PMI_RANK", "2"}, {"PMI_SIZE", "4"}}), is_third_of_four);
  EXPECT_THAT(under({{"SLURM_PROCID", "2"}, {"SLURM_STEP_NUM_TASKS", "4"}}), is_third_of_four);
  EXPECT_THAT(under({{"PMIX_RANK", "2"}}),
              testing::Optional(FieldsAre(testing::_, 2, std::nullopt)));
}

TEST(Launchers, OutrankTheSlurmStepThatStartedTheirDaemons) {
  EXPECT_THAT(under({{"PMI_RANK", "5"},
                     {"PMI_SIZE", "8"},
                     {"SLURM_PROCID", "1"},
                     {"SLURM_STEP_NUM_TASKS", "2"}}),
              testing::Optional(FieldsAre(testing::_, 5, 8)));
}

TEST(Launchers, AreNotSeenByAProcessThatRunsAlone) {
  EXPECT_FALSE(under({}));
  EXPECT_FALSE(under({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}}));  // a batch script
  EXPECT_FALSE(
      under({{"OMPI_COMM_WORLD_RANK", "0"}, {"OMPI_COMM_WORLD_SIZE", "1"}, {"PMIX_RANK", "0"}}));
  EXPECT_FALSE(under({{"PMI_RANK", ""}, {"PMI_SIZE", "many"}}));
}

std::int64_t up_to(std::int64_t most) {
  return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(1, most + 1));
}

RC_GTEST_PROP(Shares, AddUpToTheLoadAndCanEachRun, (bool loops)) {
  const std::int64_t most = *rc::gen::element(5, 100, 1'000'000);
  plan::Load total;
  total.scheduler = loops ? plan::SchedulerKind::event_loop : plan::SchedulerKind::threads;
  total.clients = up_to(most);
  total.connections = up_to(most);
  total.threads = loops ? up_to(std::min(total.clients, total.connections)) : total.clients;
  total.rate = 1000;
  const std::int64_t ranks = up_to(9);
  const std::vector<plan::Load> shares = divide(total, ranks);
  RC_ASSERT(static_cast<std::int64_t>(shares.size()) ==
            std::min({ranks, total.threads, total.clients, total.connections}));
  std::int64_t threads = 0;
  std::int64_t clients = 0;
  std::int64_t connections = 0;
  for (const plan::Load& share : shares) {
    RC_ASSERT(share.first_client == clients);
    RC_ASSERT(std::min({share.threads, share.clients, share.connections}) >= 1);
    RC_ASSERT(!loops || share.threads <= std::min(share.clients, share.connections));
    RC_ASSERT(loops || share.threads == share.clients);
    // As many clients to a connection as in the whole, but for rounding.
    RC_ASSERT(std::abs(share.clients * total.connections - total.clients * share.connections) <
              std::min(total.clients, total.connections));
    threads += share.threads;
    clients += share.clients;
    connections += share.connections;
    // The slots that go round to it are as many as the transactions that it can have in flight.
    const plan::Share& of = share.share;
    RC_ASSERT((of.slots - of.rank + of.ranks - 1) / of.ranks ==
              std::min(share.clients, share.connections));
  }
  RC_ASSERT(threads == total.threads);
  RC_ASSERT(clients == total.clients);
  RC_ASSERT(connections == total.connections);
}

TEST(Shares, GiveClientsAndArrivalsToWhereTheConnectionsAre) {
  plan::Load total{plan::SchedulerKind::threads, 800, 800, 10};
  total.rate = 1000;
  std::vector<std::tuple<std::int64_t, std::int64_t, int>> seen;
  for (const plan::Load& share : divide(total, 3)) {
    engine::Arrivals stream(share, 1);
    int arrivals = 0;
    while (stream.take()) ++arrivals;
    seen.emplace_back(share.clients, share.connections, arrivals);
  }
  EXPECT_THAT(seen,
              ElementsAre(FieldsAre(320, 4, 320), FieldsAre(240, 3, 240), FieldsAre(240, 3, 240)));
}

constexpr std::size_t intervals = 3;

Measurement empty_run() {
  Measurement measurement;
  measurement.run.elapsed_ms = 300;
  measurement.series.slices.resize(intervals);
  measurement.scripts.resize(2);
  return measurement;
}

void commit(Measurement& measurement, Duration latency, std::size_t interval, std::size_t script) {
  ++measurement.run.committed;
  ++measurement.series.slices[interval].counters.committed;
  ++measurement.scripts[script].committed;
  measurement.histograms.latency.record(latency);
  measurement.histograms.service.record(latency / 2);
  measurement.series.slices[interval].latency.record(latency);
  measurement.scripts[script].latency.record(latency);
}

Measurement sent(Measurement measurement) {
  return decode<RankReply>(encode(RankReply{{}, "", {}, std::move(measurement)})).measurement;
}

std::vector<double> figures(const std::optional<results::Percentiles>& of) {
  if (!of) return {};
  return {of->min, of->p50, of->p90, of->p99, of->p999, of->max, of->mean};
}

RC_GTEST_PROP(Merging, GivesThePercentilesOfThePooledSamples, (std::uint64_t seed)) {
  Random random(seed);
  Measurement pooled = empty_run();
  std::vector<Duration> samples;
  std::vector<Measurement> shares;
  for (std::int64_t rank = 0, ranks = 1 + up_to(4); rank < ranks; ++rank) {
    // Ranks differ widely, so that no average of their percentiles would come near.
    const std::uint64_t slowest = std::uint64_t{1000} << random.up_to(20);
    Measurement share = empty_run();
    for (std::uint64_t left = (rank == 1 ? 1 : 0) + random.up_to(200); left > 0; --left) {
      const Duration latency = samples.emplace_back(1000 + random.up_to(slowest));
      const std::size_t interval = random.up_to(intervals - 1);
      const std::size_t script = random.up_to(1);
      commit(share, latency, interval, script);
      commit(pooled, latency, interval, script);
    }
    shares.push_back(sent(share));
  }
  const Measurement whole = merge(shares);
  const auto of = [](const results::Histogram& histogram) {
    return figures(results::percentiles_of(histogram));
  };
  RC_ASSERT(whole.run.committed == pooled.run.committed);
  RC_ASSERT(figures(whole.run.latency_ms) == of(pooled.histograms.latency));
  RC_ASSERT(of(whole.histograms.service) == of(pooled.histograms.service));
  RC_ASSERT(of(whole.scripts[1].latency) == of(pooled.scripts[1].latency));
  for (std::size_t i = 0; i < intervals; ++i) {
    const auto expected = results::percentiles_of(pooled.series.slices[i].latency);
    RC_ASSERT(whole.run.series[i].committed == pooled.series.slices[i].counters.committed);
    RC_ASSERT(whole.run.series[i].p50_ms.value_or(0) == (expected ? expected->p50 : 0));
    RC_ASSERT(whole.run.series[i].p99_ms.value_or(0) == (expected ? expected->p99 : 0));
  }
  std::sort(samples.begin(), samples.end());
  const double median = to_milliseconds(samples[(samples.size() - 1) / 2]);
  RC_ASSERT(std::abs(whole.run.latency_ms.value().p50 / median - 1) < 0.008);
}

TEST(Merging, AddsEveryCounterAndTimesTheSlowestRank) {
  Measurement share;
  static_cast<results::Counters&>(share.run) = {100, 2, 3, 4, 18, {5, 6, 7}};
  share.run.warmup.committed = 8;
  share.run.drain.failed = 9;
  share.run.cancelled = 10;
  share.run.backlog = 11;
  share.run.client_cpu_us = 12;
  share.run.elapsed_ms = 100;
  share.run.rtt_ms = 10;
  share.run.relay_lag_ms = 0.5;
  share.run.ranks = {{0, "a"}};
  share.errors = {{"23505", 3, "duplicate"}};
  Measurement slower = share;
  slower.run.elapsed_ms = 400;
  slower.run.rtt_ms = 12;
  slower.run.relay_lag_ms = 2;
  slower.run.ranks = {{1, "b"}};

  const Measurement whole = merge({share, sent(slower)});
  const results::Run& run = whole.run;
  EXPECT_THAT(static_cast<const results::Counters&>(run),
              FieldsAre(200, 4, 6, 8, 36, FieldsAre(10, 12, 14, 0), 0, 0));
  EXPECT_THAT(std::tie(run.warmup.committed, run.drain.failed, run.cancelled, run.backlog),
              FieldsAre(16, 18, 20, 22));
  EXPECT_THAT(std::tie(run.elapsed_ms, run.tps, run.client_cpu_us, run.rtt_ms, run.relay_lag_ms),
              FieldsAre(400, 500, 24, 11, 2));
  EXPECT_THAT(whole.errors, ElementsAre(FieldsAre("23505", 6, "duplicate", testing::_)));
  EXPECT_EQ(run.ranks.at(1).host, "b");
}

TEST(Merging, JoinsOutagesThatOverlap) {
  std::vector<Measurement> shares(2);
  shares[0].run.outages = {{100, 50, 4, "first"}, {170, 50, 3, "again"}, {900, 10, 1, "late"}};
  shares[1].run.outages = {{110, 80, 2, "other"}};
  EXPECT_THAT(merge({shares[0], sent(shares[1])}).run.outages,
              ElementsAre(FieldsAre(100, 120, 6, "first"), FieldsAre(900, 10, 1, "late")));
}

RunOrder sample_order() {
  RunOrder order;
  order.task = workloads::find_built_in("tpcb").at(0);
  order.variables = {
      {"scale", std::int64_t{-3}}, {"share", 0.1}, {"name", std::string("\xff\0", 2)}};
  order.load.rate = 2.5;
  order.load.limits.duration = 3s;
  order.load.first_client = 7;
  order.endpoint.keywords = {{"password", "caf\xe9"}};
  order.seed = ~std::uint64_t{0};
  return order;
}

TEST(Messages, CarryAnOrderExactly) {
  const RunOrder order = sample_order();
  const RunOrder received = std::get<RunOrder>(decode<RankCommand>(encode(RankCommand(order))));
  EXPECT_EQ(received.task.scripts.at(0).file.text, order.task.scripts.at(0).file.text);
  EXPECT_EQ(received.task.styled.size(), order.task.styled.size());
  EXPECT_EQ(received.variables, order.variables);
  EXPECT_EQ(received.load.rate, 2.5);
  EXPECT_EQ(received.load.limits.duration, 3s);
  EXPECT_EQ(received.load.limits.deadline, std::nullopt);
  EXPECT_EQ(received.load.first_client, 7);
  EXPECT_EQ(received.endpoint.keywords, order.endpoint.keywords);
  EXPECT_EQ(received.seed, order.seed);
}

RC_GTEST_PROP(Messages, AreRefusedIfCutShortOrTooLong, ()) {
  const std::string bytes = encode(RankCommand(sample_order()));
  const std::int64_t missing = up_to(static_cast<std::int64_t>(bytes.size()));
  RC_ASSERT_THROWS_AS(decode<RankCommand>(bytes.substr(0, bytes.size() - missing)), RunError);
  RC_ASSERT_THROWS_AS(decode<RankCommand>(bytes + std::string(missing, '\0')), RunError);
}

}  // namespace
}  // namespace pgconc::bench::ranks
