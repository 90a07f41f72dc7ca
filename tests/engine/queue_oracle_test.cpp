// The real schedulers, on a clock of the test's, against a model of the queue.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <mutex>

#include "engine/schedulers/arrivals.hpp"
#include "pgconc/engine/engine.hpp"
#include "queue_model.hpp"
#include "server.hpp"
#include "virtual_clock.hpp"

namespace pgconc::engine {
namespace {

using namespace std::chrono_literals;
using Times = std::vector<Duration>;
using Fate = model::Transaction::Outcome;

struct Drawn {
  plan::Load load;
  RunOptions options;
  model::Scenario scenario;
};

/// To the nanosecond, so that no two events fall together and leave their order open.
Duration time_up_to(Random& random, Duration longest) {
  return 1us + Duration(random.up_to(longest.count()));
}

plan::Load draw_load(Random& random) {
  const auto from_one_to = [&](std::int64_t most) {
    return 1 + static_cast<std::int64_t>(random.up_to(most - 1));
  };
  plan::Load load;
  load.connections = from_one_to(8);
  load.clients = random.up_to(2) == 0 ? from_one_to(load.connections) : from_one_to(30);
  const std::int64_t slots = std::min(load.clients, load.connections);
  load.scheduler =
      random.up_to(2) == 0 ? plan::SchedulerKind::threads : plan::SchedulerKind::event_loop;
  load.threads = load.scheduler == plan::SchedulerKind::threads ? load.clients : from_one_to(slots);
  load.limits.transactions = from_one_to(6);
  if (random.up_to(2) > 0) {
    load.limits.duration = 100ms + time_up_to(random, 400ms);
    if (random.up_to(1) == 0) load.limits.warmup = time_up_to(random, 100ms);
  }
  if (random.up_to(1) == 0) return load;
  // From nearly idle to overloaded, and perhaps as one of several ranks.
  const std::int64_t ranks = random.up_to(3) == 0 ? 3 : 1;
  load.share = {from_one_to(ranks) - 1, ranks, slots * ranks, load.clients * ranks};
  load.rate = static_cast<double>(slots * ranks * from_one_to(120));
  return load;
}

/// The stream that a process alone would get, and of that every so-manieth.
Times arrivals_of(const plan::Load& load, std::uint64_t seed) {
  plan::Load whole = load;
  whole.clients = load.share.clients;
  whole.share = {};
  Arrivals stream(whole, Random::derive(seed, 0));
  Times own;
  for (std::int64_t i = 0; const std::optional<Duration> due = stream.take(); ++i) {
    if (i % load.share.ranks == load.share.rank) own.push_back(*due);
  }
  return own;
}

Drawn draw(std::uint64_t seed) {
  Random random(seed);
  Drawn drawn{draw_load(random)};
  const plan::Load& load = drawn.load;
  drawn.load.transport = seed % 2 == 0 ? plan::TransportKind::direct : plan::TransportKind::libpq;
  drawn.options.seed = seed;
  drawn.options.grace = time_up_to(random, 100ms);
  model::Scenario& scenario = drawn.scenario;
  scenario.clients = load.clients;
  scenario.connections = load.connections;
  if (load.rate) scenario.arrivals = arrivals_of(load, seed);
  if (load.limits.duration) {
    scenario.end = load.limits.warmup + *load.limits.duration;
    scenario.cancellation = scenario.end + drawn.options.grace;
  } else {
    scenario.count = load.limits.transactions;
  }
  const std::uint64_t habits = random.next() & random.next();
  scenario.script_of = [seed, habits](model::Key key) {
    Random own(Random::derive(Random::derive(seed, key.first), key.second));
    const auto does = [&](unsigned habit, std::uint64_t one_in) {
      return (habits >> habit & 1U) != 0 && own.up_to(one_in - 1) == 0;
    };
    model::Script script;
    if (does(0, 1)) script.idle = time_up_to(own, 60ms);
    script.services = {time_up_to(own, does(1, 20) ? 300ms : 20ms)};
    if (does(2, 2)) script.services.push_back(time_up_to(own, 5ms));
    script.pause = time_up_to(own, 40ms);
    script.fails = does(3, 3);
    if (does(4, 2) && !script.fails) script.closing_sleep = time_up_to(own, 80ms);
    return script;
  };
  const Duration stall = time_up_to(random, 400ms);
  const Duration recovery = random.up_to(2) == 0 ? stall + time_up_to(random, 500ms) : Duration();
  scenario.served_at = [=](Duration start, Duration length) {
    return (start < recovery && start + length > stall ? recovery : start) + length;
  };
  return drawn;
}

/// Holds its connection for the times that the scenario gives, and sends nothing.
class TimedWorkload final : public Workload {
 public:
  explicit TimedWorkload(const model::Scenario& scenario)
      : scenario_(scenario), clients_(scenario.clients) {}

  const std::vector<WorkloadStatement>& statements() const override { return statements_; }
  const Strings& kinds() const override { return kinds_; }
  std::int64_t weight() const override { return 1; }
  Duration idle_time(std::size_t client) override {
    return scenario_.script_of({client, clients_[client].begun}).idle;
  }
  std::unique_ptr<Executor> make_executor(Sender& connection) override {
    return std::make_unique<Holder>(*this, connection);
  }

  TimePoint launch;
  /// Of each transaction's services.
  std::map<model::Key, Times> starts;

 private:
  struct ClientState {
    std::int64_t begun = 0;
    model::Key key;
    std::size_t served = 0;
  };

  class Holder final : public Executor {
   public:
    Holder(TimedWorkload& workload, Sender& connection)
        : workload_(workload), connection_(connection) {}

    std::size_t begin(std::size_t client) override {
      const std::lock_guard lock(workload_.mutex_);
      ClientState& state = workload_.clients_[client];
      state.key = workload_.scenario_.arrivals ? model::Key(-1, workload_.starts.size())
                                               : model::Key(client, state.begun);
      state = {state.begun + 1, state.key};
      workload_.starts[state.key];
      return 0;
    }

    Attempt run(std::size_t client) override {
      const model::Scenario& scenario = workload_.scenario_;
      ClientState& state = workload_.clients_[client];
      const model::Script script = scenario.script_of(state.key);
      const Duration start = Clock::now() - workload_.launch;
      if (const std::lock_guard lock(workload_.mutex_); start < scenario.cancellation)
        workload_.starts[state.key].push_back(start);
      const Duration done = scenario.served_at(start, script.services.at(state.served++));
      connection_.sleep(done - start);
      if (Clock::now() < workload_.launch + done) {
        EXPECT_FALSE(connection_.execute({}, nullptr).ok());
        return {Attempt::Outcome::failed};
      }
      if (state.served < script.services.size()) return {Attempt::Outcome::paused, script.pause};
      return {script.fails ? Attempt::Outcome::failed : Attempt::Outcome::committed,
              script.closing_sleep};
    }

   private:
    TimedWorkload& workload_;
    Sender& connection_;
  };

  const model::Scenario& scenario_;
  std::vector<ClientState> clients_;
  std::mutex mutex_;
  std::vector<WorkloadStatement> statements_{{"", {}, "SELECT"}};
  Strings kinds_{""};
};

/// At each rank, the higher of the value among all, and of that among the known ones alone.
void expect_times(const results::Histogram& histogram, Times known, Times all) {
  all.insert(all.end(), known.begin(), known.end());
  std::sort(known.begin(), known.end());
  std::sort(all.begin(), all.end());
  ASSERT_EQ(histogram.count(), static_cast<std::int64_t>(all.size()));
  for (std::size_t rank = 1; rank <= all.size(); ++rank) {
    Duration expected = all[rank - 1];
    if (!known.empty())
      expected = std::max(expected, known[(rank * known.size() - 1) / all.size()]);
    const Duration found =
        histogram.percentile(static_cast<double>(rank) / static_cast<double>(all.size()));
    // Where bounds were added, the very first rank stands for the least known value.
    if (rank == 1 && !known.empty()) expected = known.front();
    ASSERT_NEAR(to_seconds(found), to_seconds(expected), 0.008 * to_seconds(expected)) << rank;
  }
  if (!all.empty()) {
    EXPECT_EQ(histogram.max(), all.back());
  }
}

void expect_figures(const results::Measurement& measured, const Drawn& drawn,
                    const model::History& history) {
  const Duration start = drawn.load.limits.warmup;
  const Duration end = drawn.scenario.end;
  const results::Run& run = measured.run;
  results::Run expected;
  std::vector<std::int64_t> series(run.series.size());
  Times known;
  Times bounds;
  Duration last{};
  Duration service{};
  Duration pool_wait{};
  for (const auto& [key, each] : history.started) {
    const bool committed = each.outcome == Fate::committed;
    results::Counters& phase = each.end < start ? expected.warmup
                               : each.end > end ? expected.drain
                                                : expected;
    ++(committed ? phase.committed : phase.failed);
    if (each.outcome == Fate::cancelled) ++expected.cancelled;
    last = std::max(last, each.end);
    if (each.end < start) continue;
    (committed ? known : bounds).push_back(each.end - each.due);
    service += each.service;
    pool_wait += each.pool_wait;
    if (committed && each.end <= end) {
      const auto after = std::partition_point(run.series.begin(), run.series.end(),
                                              [&, end = each.end](const auto& at) {
                                                return at.start_ms <= to_milliseconds(end - start);
                                              });
      ++series.at(after - run.series.begin() - 1);
    }
  }
  (drawn.load.rate ? expected.backlog : expected.waiting) =
      static_cast<std::int64_t>(history.never_started.size());
  expected.never_ran = history.never_ran;
  for (const Duration due : history.never_started) bounds.push_back(end - due);
  const auto counts = [](const results::Run& of) {
    return std::tuple(of.warmup.committed, of.committed, of.drain.committed, of.warmup.failed,
                      of.failed, of.drain.failed, of.cancelled, of.backlog, of.waiting,
                      of.never_ran);
  };
  EXPECT_EQ(counts(run), counts(expected));
  EXPECT_DOUBLE_EQ(run.elapsed_ms, to_milliseconds(drawn.load.limits.duration.value_or(last)));
  for (std::size_t i = 0; i < series.size(); ++i) EXPECT_EQ(run.series[i].committed, series[i]);
  expect_times(measured.histograms.latency, known, bounds);
  if (!bounds.empty()) return;
  EXPECT_EQ(measured.histograms.service.sparse().sum_ns, service.count());
  EXPECT_EQ(measured.histograms.pool_wait.sparse().sum_ns, pool_wait.count());
}

TEST(QueueOracle, EveryTransactionStartsAndEndsWhenTheModelSays) {
  const char* const asked = std::getenv("PGCONC_SCENARIOS");
  const std::int64_t scenarios = to_integer(asked == nullptr ? "" : asked).value_or(300);
  const Stop never;
  for (std::int64_t seed = 0; seed < scenarios && !HasFailure(); ++seed) {
    const Drawn drawn = draw(seed);
    const plan::Load& load = drawn.load;
    SCOPED_TRACE(fmt::format("seed {}: {} clients on {} connections, {} {}, rate {}", seed,
                             load.clients, load.connections, load.threads, to_text(load.scheduler),
                             load.rate.value_or(0)));
    TimedWorkload workload(drawn.scenario);
    TimedRun trial(workload, load, {server().keywords()}, never);
    const VirtualClock clock;
    workload.launch = Clock::now();
    const RunResult result = trial.run(drawn.options);
    ASSERT_EQ(result.failure, std::nullopt);

    const model::History history = model::Queue(drawn.scenario).play();
    ASSERT_EQ(workload.starts.size(), history.started.size());
    for (const auto& [key, transaction] : history.started) {
      ASSERT_TRUE(workload.starts[key] == transaction.starts) << key.first << " " << key.second;
    }
    expect_figures(result.measurement, drawn, history);
  }
}

}  // namespace
}  // namespace pgconc::engine
