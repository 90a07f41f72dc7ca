#include "pgconc/analysis/durability.hpp"

#include "pgconc/plan/axis.hpp"

namespace pgconc::analysis {

std::string could_lose(const results::Results& results, const Cell& cell) {
  if (cell.runs.empty()) return {};
  const auto setting = [&](const char* name) { return setting_in(results, cell, name, "on"); };
  if (setting("fsync") == "off" || setting("full_page_writes") == "off") {
    return "everything, if the machine fails";
  }
  if (cell.conditions.is_on(plan::unlogged_axis)) return "every row of the tables";
  const std::string guarantee = setting("synchronous_commit");
  if (guarantee == "off") return "the latest commits";
  const std::optional<results::Replication>& standbys = cell.observed.replication;
  if (!standbys) return "nothing, unless the disk is lost";
  // A role that may not see the lag may not see which standbys are synchronous either.
  if (!standbys->peak.replay_bytes && standbys->synchronous == 0 && guarantee != "local") return {};
  if (standbys->synchronous == 0 || guarantee == "local") return "the lag, if the disk is lost";
  if (guarantee == "remote_write") return "nothing, unless standbys crash too";
  return guarantee == "remote_apply" ? "nothing, and standbys show it all"
                                     : "nothing, even if the disk is lost";
}

void assess_durability(results::Results& results) {
  const auto decides = [](const std::string& axis) {
    constexpr std::string_view settings[] = {"synchronous_commit", "fsync", "full_page_writes"};
    return plan::axis_named(axis).is(plan::Axis::sets_durability) ||
           (!plan::variable_of(axis) && contains(settings, plan::axis_label(axis)));
  };
  if (none_of(results.axes, decides)) return;
  for (Cell& cell : results.cells) cell.could_lose = could_lose(results, cell);
}

}  // namespace pgconc::analysis
