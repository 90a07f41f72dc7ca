#include <fmt/core.h>
#include <gmock/gmock.h>

#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/gate.hpp"
#include "pgconc/analysis/precision.hpp"
#include "samples.hpp"

/// Simulations, with normal noise on each run. They print the rates that the docs quote.
namespace pgconc::analysis {
namespace {

using namespace samples;

constexpr double noise = 0.05;
constexpr int trials = 2000;

/// What sets a simulation apart from a comparison of two files with 5% of noise.
struct World {
  std::string name = "two files";
  Pairing pairing = Pairing::none;
  double drift = 0;      ///< that each round adds to all its runs
  bool unequal = false;  ///< the noise goes from 2% in the first cell to 20% in the last
};

const World rounds{"rounds", Pairing::by_round};
const World drifting{"rounds that drift by 10%", Pairing::by_round, 0.1};

World with_unequal_noise(World world) {
  world.name += ", unequal noise";
  world.unequal = true;
  return world;
}

/// The first `slowed` of the cells lose a fifth of their throughput.
std::vector<results::Change> simulate(Random& random, std::size_t cells, std::size_t runs,
                                      std::size_t slowed, const World& world = {}) {
  const Throughputs drift = noisy(random, 1, world.drift, runs);
  // Making the cells anew would take most of the time.
  static std::map<std::size_t, std::vector<results::Cell>> by_runs;
  std::vector<results::Cell>& sides = by_runs[runs];
  while (sides.size() < 2 * cells) sides.push_back(in_rounds(cell("a", Throughputs(runs, 1000))));
  for (std::size_t side = 0; side < 2 * cells; ++side) {
    const std::size_t i = side / 2;
    const double place = static_cast<double>(i) / static_cast<double>(cells - 1);
    const Throughputs values = noisy(random, side % 2 == 1 && i < slowed ? 800 : 1000,
                                     world.unequal ? 0.02 * std::pow(10, place) : noise, runs);
    for (std::size_t run = 0; run < runs; ++run)
      sides[side].runs[run].tps = values[run] * drift[run];
  }
  std::vector<Pair> pairs;
  for (std::size_t i = 0; i < 2 * cells; i += 2) pairs.push_back({&sides[i], &sides[i + 1]});
  return judge(pairs, "", world.pairing);
}

template <typename TimedRun>
double rate_of(const std::string& event, const TimedRun& trial) {
  Random random(1);
  int hits = 0;
  for (int i = 0; i < trials; ++i) hits += trial(random) ? 1 : 0;
  const double rate = static_cast<double>(hits) / trials;
  fmt::print("{}: {:.1f}%\n", event, 100 * rate);
  return rate;
}

double false_alarms(std::size_t cells, std::size_t runs, const World& world = {}) {
  return rate_of(fmt::format("false alarms, {} cells, {} runs, {}", cells, runs, world.name),
                 [&](Random& random) {
                   const std::vector<results::Change> changes =
                       simulate(random, cells, runs, 0, world);
                   return std::any_of(changes.begin(), changes.end(), is_clear);
                 });
}

/// How often one given cell among those that slowed is called slower.
double found(std::size_t slowed, std::size_t cells, std::size_t runs, const World& world = {}) {
  return rate_of(
      fmt::format("found, {} of {} cells slower, {} runs, {}", slowed, cells, runs, world.name),
      [&](Random& random) {
        return simulate(random, cells, runs, slowed, world).front().verdict ==
               results::Verdict::slower;
      });
}

TEST(FalseAlarms, AtMostOneComparisonInTwentyRaisesOne) {
  for (const std::size_t cells : {1, 12, 36}) {
    EXPECT_LE(false_alarms(cells, 3), 0.055);
    EXPECT_LE(false_alarms(cells, 5), 0.055);
  }
}

TEST(Power, FiveRunsFindASlowdownOfAFifthNineTimesInTen) {
  EXPECT_GE(found(1, 1, 5), 0.9);
  EXPECT_GE(found(1, 12, 5), 0.9);
  EXPECT_GE(found(36, 36, 5), 0.9);
}

TEST(FalseAlarms, PairingAndUnequalNoiseRaiseNoMore) {
  for (const World& world : {rounds, drifting}) {
    EXPECT_LE(false_alarms(1, 3, world), 0.05);
    EXPECT_LE(false_alarms(12, 3, world), 0.05);
  }
  for (const World& world : {World(), rounds, drifting}) {
    EXPECT_LE(false_alarms(2, 3, with_unequal_noise(world)), 0.05);
    EXPECT_LE(false_alarms(12, 3, with_unequal_noise(world)), 0.05);
  }
}

TEST(Power, FiveRunsFindOneSlowCellAmongThreeDozen) {
  EXPECT_GE(found(1, 36, 5), 0.95);
}

TEST(Power, ThreeRunsFindOneSlowCellAmongADozenThreeTimesInFour) {
  for (const World& world : {World(), rounds, drifting}) EXPECT_GE(found(1, 12, 3, world), 0.75);
  EXPECT_GE(found(1, 36, 3), 0.5);
}

TEST(Power, OneCellLosesNothingByPairing) {
  EXPECT_GE(found(1, 1, 3), 0.9);
  EXPECT_GE(found(1, 1, 3, rounds), 0.9);
}

TEST(Power, DriftHidesASlowdownFromRunsThatAreNotPaired) {
  EXPECT_LT(found(1, 12, 3, {"unpaired runs that drift by 10%", Pairing::none, 0.1}), 0.25);
  EXPECT_GT(found(1, 1, 3, drifting),
            found(1, 1, 3, {"unpaired runs that drift by 10%", Pairing::none, 0.1}));
}

TEST(Coverage, TheIntervalOfARatioHoldsTheTruthNineteenTimesInTwenty) {
  const double covered = rate_of("ratio covered", [](Random& random) {
    const results::Interval interval = simulate(random, 1, 5, 1).front().ci95.value();
    return interval.low <= 0.8 && 0.8 <= interval.high;
  });
  EXPECT_NEAR(covered, 0.955, 0.015);
}

void add_noisy_run(results::Cell& growing, Random& random, double spread) {
  growing.runs.push_back(std::move(cell("a", noisy(random, 1000, spread, 1)).runs.front()));
  growing.runs.back().round = growing.runs.size();
  if (growing.runs.size() >= 3) results::allow_for_stopping(growing);
}

bool holds_true_mean(const results::Cell& grown) {
  const results::Interval interval = grown.summary.tps.value().ci95.value();
  return interval.low <= 1000 && 1000 <= interval.high;
}

TEST(Stopping, AtAnAskedPrecisionKeepsTheIntervalHonest) {
  const double covered = rate_of("mean covered at a precision of 3%", [](Random& random) {
    results::Cell growing = cell("a", {});
    while (wants_another_run(growing, {0.03, 30})) add_noisy_run(growing, random, noise);
    return holds_true_mean(growing);
  });
  EXPECT_GE(covered, 0.94);
}

TEST(Stopping, AtATenthKeepsTheIntervalHonestWhateverTheNoise) {
  for (const double spread : {0.02, 0.05, 0.1, 0.15, 0.2}) {
    const auto trial = [&](Random& random) {
      results::Cell growing = cell("a", {});
      while (growing.runs.size() < 3 || runs_lacking(growing, false) > 0)
        add_noisy_run(growing, random, spread);
      return holds_true_mean(growing);
    };
    EXPECT_GE(rate_of(fmt::format("mean covered with a noise of {}", spread), trial), 0.94);
  }
}

TEST(Stopping, RaisesNoMoreFalseAlarms) {
  for (const double spread : {0.05, 0.1}) {
    const auto trial = [&](Random& random) {
      results::Cell sides[] = {cell("a", {}), cell("a", {})};
      while (sides[0].runs.size() < 3 ||
             runs_lacking(sides[0], true) + runs_lacking(sides[1], true) > 0) {
        for (results::Cell& side : sides) add_noisy_run(side, random, spread);
      }
      return is_clear(judge({{&sides[0], &sides[1]}}, "", Pairing::by_round).front());
    };
    EXPECT_LE(rate_of(fmt::format("false alarms with added rounds, noise {}", spread), trial),
              0.055);
  }
}

TEST(FalseAlarms, AGateOnScriptsAndStatementsFailsAtMostOnceInTwenty) {
  for (const std::size_t runs : {3, 5}) {
    results::Results sides[] = {results_of({cell("a", Throughputs(runs, 1))}),
                                results_of({cell("a", Throughputs(runs, 1))})};
    const auto trial = [&](Random& random) {
      for (results::Results& side : sides) {
        // Most of the noise of a run is that of the machine, and so shared by all of its parts.
        const Throughputs speeds = noisy(random, 1, 0.1, runs);
        results::Cell& own = side.cells[0];
        own.scripts.clear();
        for (std::size_t run = 0; run < runs; ++run) own.runs[run].tps = 1000 * speeds[run];
        for (int script = 0; script < 6; ++script) {
          Throughputs times = noisy(random, 1, 0.05, runs);
          for (std::size_t run = 0; run < runs; ++run) times[run] /= speeds[run];
          own.scripts.push_back(part(std::to_string(script), times));
        }
      }
      return check_regressions(compare(sides[0], sides[1]), {0.1, 0.5}).outcome ==
             Gate::Outcome::failed;
    };
    EXPECT_LE(rate_of(fmt::format("gates that failed with no change, {} runs", runs), trial), 0.05);
  }
}

}  // namespace
}  // namespace pgconc::analysis
