#include "gaps.hpp"

#include <fmt/core.h>

#include "../server/shown_values.hpp"

namespace pgconc::explore {
namespace {

std::string lack_of_work(std::size_t program, const Assignment& all, const ScriptPlayer& player) {
  if (player.is_left_out(program)) return player.program(program).obstacle;
  const Activity& activity = player.activity(program);
  if (!activity.was_played()) return "the search ended before it was played";
  const auto may_conflict = [&](const Member& other) {
    return player.program(other.program)
        .footprint.conflicts_with(player.program(program).footprint);
  };
  // No rows could matter to a reader of tables that nobody writes.
  if (activity.has_committed() && std::none_of(all.begin(), all.end(), may_conflict)) return {};
  if (activity.has_committed()) return activity.idle_work(player.program(program));
  const std::optional<Step>& failure = activity.failure();
  return "it never committed" +
         (failure ? ". It failed with: " + shown_error(*failure, player) : "");
}

std::string lack_of_time(std::size_t position, const std::vector<Assignment>& levels,
                         const ScriptPlayer& player, const Search& search) {
  std::vector<std::size_t> unmet;
  for (const Assignment& level : levels) {
    for (const std::size_t program : search.unmet_partners(level, position))
      add_once(unmet, program);
  }
  if (unmet.empty()) return {};
  return "the search ended before it was played against " +
         (unmet.size() > 1 ? counted(static_cast<std::int64_t>(unmet.size()), "script")
          : unmet.front() == levels.front()[position].program ? "itself"
                                                              : player.program(unmet.front()).name);
}

}  // namespace

void add_gaps(const std::vector<Assignment>& levels, const ScriptPlayer& player, const Judge& judge,
              const Search& search, results::Exploration& exploration) {
  for (std::size_t i = 0; i < levels.front().size(); ++i) {
    const std::size_t program = levels.front()[i].program;
    const std::string& name = player.program(program).name;
    const Activity& activity = player.activity(program);
    if (activity.was_played() && !activity.has_committed())
      exploration.never_committed.push_back(name);
    std::string reason = lack_of_work(program, levels.front(), player);
    if (reason.empty()) reason = lack_of_time(i, levels, player, search);
    if (reason.empty()) reason = judge.blind_spot(program);
    if (!reason.empty()) exploration.add_untested({name, reason});
  }
  for (const std::string& name : player.false_checks())
    exploration.add_untested({name, "this check fails before any script has run"});
}

}  // namespace pgconc::explore
