#include "gaps.hpp"

#include <fmt/core.h>

#include "shown_values.hpp"

namespace pgconc::explore {
namespace {

std::string lack_of_work(std::size_t program, const Assignment& all, const Scripts& scripts,
                         const Experience& experience) {
  const OperationFacts& own = scripts.operation(program);
  if (scripts.is_left_out(program)) return own.obstacle;
  const auto activity = experience.activities.find(program);
  if (activity == experience.activities.end()) return "the search ended before it was played";
  if (!activity->second.has_committed()) {
    const std::optional<Step>& failure = activity->second.failure();
    return "it never committed" +
           (failure ? ". It failed with: " + shown_error(*failure, scripts) : "");
  }
  const auto may_conflict = [&](const Member& other) {
    return scripts.operation(other.program).footprint.conflicts_with(own.footprint);
  };
  // No rows could matter to a reader of tables that nobody writes.
  if (own.is_migration || none_of(all, may_conflict)) return {};
  return activity->second.idle_work(own);
}

}  // namespace

Strings lack_of_time(const std::vector<Assignment>& levels, const Mix& mix, const Search& search,
                     results::Exploration& exploration) {
  const std::vector<Order> pairs = search.pairs_of(levels.front());
  exploration.pairs = exploration.pairs_played = static_cast<std::int64_t>(pairs.size());
  Strings reasons(levels.front().size());
  for (std::size_t level = 0; level < levels.size(); ++level) {
    std::map<std::size_t, std::set<std::size_t>> unmet;
    for (const Order& pair : pairs) {
      if (search.has_played({levels[level][pair[0]], levels[level][pair[1]]})) continue;
      unmet[pair[0]].insert(pair[1]);
      unmet[pair[1]].insert(pair[0]);
      if (level == 0) --exploration.pairs_played;
    }
    for (const auto& [script, others] : unmet) {
      if (!reasons[script].empty()) continue;
      reasons[script] = fmt::format(
          "the search ended before it was played against {}{}",
          others.size() > 1
              ? counted(static_cast<std::int64_t>(others.size()),
                        mix.operation(0).is_request ? "other kind of request" : "script",
                        mix.operation(0).is_request ? "other kinds of request" : "")
          : *others.begin() == script ? "itself"
                                      : mix.operation(levels[level][*others.begin()].program).name,
          level == 0 ? "" : " at " + plan::isolation_words(exploration.levels[level].isolation));
    }
  }
  return reasons;
}

void add_missing_transactions(const Assignment& highest, const Mix& mix, const Search& search,
                              results::Exploration& exploration) {
  if (exploration.lowest || exploration.levels.back().isolation != plan::isolation_levels().back())
    return;
  for (const Race* anomaly : search.races_of(highest, Race::Kind::anomaly)) {
    for (std::size_t i = 0; i < anomaly->trial.size(); ++i) {
      if (anomaly->play.endings[i].transactions > 1)
        add_once(exploration.lacks_transaction, mix.operation(anomaly->trial, i).name);
    }
  }
}

void add_gaps(const std::vector<Assignment>& levels, const Scripts& scripts,
              const Experience& experience, const Search& search,
              results::Exploration& exploration) {
  const Assignment& all = levels.front();
  const Strings unreached = lack_of_time(levels, scripts, search, exploration);
  const auto add = [&](const std::string& name, const Strings& reasons) {
    const auto* reason =
        first_where(reasons, [](const std::string& each) { return !each.empty(); });
    if (reason != nullptr) exploration.add_untested({name, *reason});
  };
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::size_t program = all[i].program;
    exploration.scripts.push_back(scripts.operation(program).name);
    const auto activity = experience.activities.find(program);
    if (activity != experience.activities.end() && !activity->second.has_committed())
      exploration.never_committed.push_back(scripts.operation(program).name);
    add(scripts.operation(program).name, {lack_of_work(program, all, scripts, experience),
                                          unreached[i], experience.blind_spot(program, scripts)});
  }
  const std::size_t done = search.coverage_of(all).passes;
  const auto unless_done = [&](std::size_t needed, const char* what) {
    return done < needed ? std::string("the search ended before ") + what : "";
  };
  if (const std::optional<std::size_t> migration = scripts.migration) {
    add(scripts.operation(*migration).name,
        {lack_of_work(*migration, all, scripts, experience),
         unless_done(passes_for_migration, "it was played against every script")});
  }
  for (const std::string& name : scripts.false_checks)
    add(name, {"this check fails before any script has run"});
  if (scripts.has_checks)
    add("--check", {unless_done(passes_for_checks, "the checks were run for every group")});
  add(exploration.task, {unless_done(passes_for_verdict, "every pause was tried")});
}

}  // namespace pgconc::explore
