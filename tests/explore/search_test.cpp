#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "explore/answer/lowest.hpp"
#include "explore/search/causes.hpp"
#include "model_player.hpp"

namespace pgconc::explore {
namespace {

constexpr Access::Kind read = Access::read;
constexpr Access::Kind overwrite = Access::overwrite;
constexpr Access::Kind add = Access::add;

const Accesses increment = {{read, 1}, {overwrite, 1}};
const Accesses audit = {{read, 1}, {read, 2}};
const Accesses transfer = {{add, 1, -1}, {add, 2}};

struct Searched {
  explicit Searched(const std::vector<Accesses>& scripts, std::int64_t transactions = 2,
                    std::size_t workers = 1)
      : mix(scripts),
        crew(mix, std::vector<Player*>(workers, &player)),
        search(crew, collisions, plan_for_scripts, 1, transactions),
        programs(scripts.size()) {
    std::iota(programs.begin(), programs.end(), 0);
  }

  Assignment at(std::size_t level) const {
    Assignment assignment;
    for (const std::size_t program : programs) assignment.push_back({program, level});
    return assignment;
  }

  std::vector<const Race*> races(std::size_t level, Race::Kind kind = Race::Kind::anomaly) {
    collisions.meet(programs);
    for (std::size_t pass = 0; pass < pass_count; ++pass) search.examine({at(level)}, pass);
    return search.races_of(at(level), kind);
  }

  Strings names(std::size_t level) {
    Strings found;
    for (const Race* race : races(level)) add_once(found, plain_name_of(*race, mix));
    return found;
  }

  Order lowest() {
    collisions.meet(programs);
    LevelOptions options;
    for (const std::size_t program : programs)
      options.push_back({{program, 0}, {program, 1}, {program, 2}});
    const Assignment found = lowest_verified(options, search, pass_count).value();
    Order levels;
    for (const Member& member : found) levels.push_back(member.level);
    return levels;
  }

  ModelMix mix;
  ModelPlayer player{mix};
  Crew crew;
  Collisions collisions{crew, 1};
  Search search;
  Order programs;
};

TEST(Search, NamesEachClassicAnomalyAtTheLevelsThatAllowIt) {
  struct Case {
    std::vector<Accesses> mix;
    std::string name;
    std::size_t gone_at;
  };
  const Case cases[] = {{{increment}, "lost update", 1},
                        {{audit, transfer}, "read skew", 1},
                        {{{{read, 1}, {add, 2}}, {{read, 2}, {add, 1}}}, "write skew", 2},
                        {{transfer}, "", 0}};
  for (const auto& [mix, name, gone_at] : cases) {
    for (std::size_t level = 0; level < 3; ++level)
      EXPECT_EQ(Searched(mix).names(level), level < gone_at ? Strings{name} : Strings()) << level;
  }
}

TEST(Search, NeedsThreeTransactionsForAReadOnlyAnomaly) {
  const std::vector<Accesses> mix = {audit, {{add, 2}}, {{read, 2}, {add, 1}}};
  EXPECT_EQ(Searched(mix, 2).names(1), Strings());
  EXPECT_EQ(Searched(mix, 3).names(1), Strings{"read-only anomaly"});
}

TEST(Search, TellsADeadlockFromAnAnomaly) {
  Searched searched({transfer, {{add, 2}, {add, 1}}});
  EXPECT_EQ(searched.races(0, Race::Kind::deadlock).size(), 1U);
  EXPECT_FALSE(searched.search.has_anomaly(searched.at(0)));
}

TEST(Search, ShrinksARaceToTwoTransactionsAndOnePause) {
  Searched searched({increment, audit}, 4);
  EXPECT_EQ(searched.races(0).at(0)->play.moves, (Order{0, 1, 1, 1, 0, 0}));
}

TEST(Search, GoesOnWithoutAnOperationThatCannotBePlayed) {
  Searched searched({transfer, increment});
  searched.mix.facts[0].obstacle = "it is broken";
  EXPECT_EQ(searched.names(0), Strings{"lost update"});
}

TEST(Search, PlaysEveryPairOfWritersBeforeAnyReader) {
  Searched searched({audit, transfer, {{add, 2}}});
  searched.collisions.meet(searched.programs);
  for (std::size_t pass = 0; pass < passes_for_writers; ++pass)
    searched.search.examine({searched.at(0)}, pass);
  std::vector<Order> unplayed;
  for (const Order& pair : searched.search.pairs_of(searched.at(0))) {
    if (!searched.search.has_played({{pair[0]}, {pair[1]}})) unplayed.push_back(pair);
  }
  EXPECT_EQ(unplayed, (std::vector<Order>{{0, 1}, {0, 2}}));
}

TEST(Search, TellsWrongDataFromAStaleRead) {
  const auto harm = [](const std::vector<Accesses>& mix) {
    return Searched(mix).races(0).at(0)->causes.at(0).key;
  };
  EXPECT_EQ(harm({increment}), "wrong_data cell n");
  EXPECT_EQ(harm({{{read, 1}, {add, 1}}}), "stale_read cell ");
}

TEST(Levels, OnlyTheReaderOfAReadSkewNeedsASnapshot) {
  EXPECT_EQ(Searched({transfer, audit}).lowest(), (Order{0, 1}));
}

/// What each transaction read, and the rows at the end.
using Outcome = std::pair<std::map<std::size_t, Strings>, std::map<int, int>>;

Outcome outcome_of(const Play& play) {
  Outcome outcome{{}, {{1, 0}, {2, 0}}};
  for (const Step& step : play.steps) {
    if (step.is_kept && !step.rows.rows.empty())
      outcome.first[step.connection].push_back(step.rows.text());
  }
  for (const auto& entry : play.changes) {
    for (const auto& row : entry.second.added)
      outcome.second[std::stoi(*row.values[0])] = std::stoi(*row.values[1]);
  }
  return outcome;
}

/// Shares no code with the judge, nor with the model's locks and snapshots.
Outcome one_by_one(const std::array<Accesses, 2>& pair, const Order& order) {
  Outcome outcome{{}, {{1, 0}, {2, 0}}};
  for (const std::size_t who : order) {
    int seen = 0;
    for (const Access& access : pair[who]) {
      int& n = outcome.second[access.row];
      if (access.kind == read) outcome.first[who].push_back(std::to_string(seen = n));
      if (access.kind != read) n = (access.kind == add ? n : seen) + access.amount;
    }
  }
  return outcome;
}

bool some_interleaving_departs(const std::vector<Accesses>& mix, const Order& levels) {
  const ModelMix model(mix);
  ModelPlayer player(model);
  for (std::size_t a = 0; a < mix.size(); ++a) {
    for (std::size_t b = a; b < mix.size(); ++b) {
      Order moves(mix[a].size() + 1, 0);
      moves.resize(moves.size() + mix[b].size() + 1, 1);
      do {
        const Play play =
            player.play({{{a, levels[a]}, {b, levels[b]}}}, {moves, {0, 1}}, Deadlocks::cancelled);
        Order order;
        for (std::size_t each = 0; each < 2; ++each) {
          if (play.endings[each].kind == Ending::Kind::committed) order.push_back(each);
        }
        if (one_by_one({mix[a], mix[b]}, order) != outcome_of(play) &&
            one_by_one({mix[a], mix[b]}, {order.rbegin(), order.rend()}) != outcome_of(play))
          return true;
      } while (std::next_permutation(moves.begin(), moves.end()));
    }
  }
  return false;
}

std::vector<Accesses> any_mix() {
  const auto pick = [](int low, int high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
  };
  std::vector<Accesses> mix(2);
  int amount = 1;
  for (Accesses& accesses : mix) {
    for (int left = pick(1, 3); left > 0; --left)
      accesses.push_back({static_cast<Access::Kind>(pick(0, 2)), pick(1, 2), amount *= 3});
  }
  return mix;
}

TEST(Search, HasTheVerdictOfEveryInterleaving) {
  std::set<bool> verdicts;
  EXPECT_TRUE(rc::check([&] {
    const std::vector<Accesses> mix = any_mix();
    const std::size_t level = *rc::gen::element(0U, 1U, 2U);
    const bool departs = some_interleaving_departs(mix, {level, level});
    verdicts.insert(departs);
    RC_ASSERT(Searched(mix).races(level).empty() != departs);
  }));
  EXPECT_EQ(verdicts.size(), 2U);
}

TEST(Search, FindsTheSameWithAnyNumberOfWorkersWhereverItIsCutOff) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Accesses> mix = any_mix();
    for (const Accesses& more : any_mix()) mix.push_back(more);
    const std::int64_t limit = *rc::gen::resize(100, rc::gen::inRange(1, 120));
    const auto outcome = [&](std::size_t workers) {
      Searched searched(mix, 3, workers);
      searched.crew.end_at({TimePoint::max(), limit});
      try {
        searched.races(0);
      } catch (const OutOfTime&) {
        RC_ASSERT(searched.crew.plays() == limit);
      }
      std::vector<std::pair<std::string, Order>> found;
      for (const Race* race : searched.search.races_of(searched.at(0)))
        found.emplace_back(race->causes[0].key, race->play.moves);
      return std::pair(found, searched.search.coverage_of(searched.at(0)).schedules);
    };
    RC_ASSERT(outcome(1) == outcome(4));
  }));
}

TEST(Levels, AreTheFirstThatNoInterleavingRefutes) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Accesses> mix = any_mix();
    std::size_t first = 0;
    while (some_interleaving_departs(mix, {first / 3, first % 3})) ++first;
    RC_ASSERT(Searched(mix).lowest() == (Order{first / 3, first % 3}));
  }));
}

}  // namespace
}  // namespace pgconc::explore
