#include "arbitrary_picks.hpp"

#include "causes.hpp"

namespace pgconc::explore {
namespace {

/// What a locking query returns is up to date, so there only its conditions and its order count.
bool depends_on(const sql::Facts& pick, std::set<std::string> columns) {
  columns.insert("*");
  const bool is_current = pick.changes_rows || pick.row_lock >= sql::RowLock::no_key_update;
  return any_of(columns, [&](const std::string& column) {
    return pick.names_after_from.count(column) > 0 ||
           (!is_current && pick.names_before_from.count(column) > 0);
  });
}

bool picks_freely(const Play& play, const WatchedTable& table, const TableChanges& changes) {
  const std::set<std::string> changed = changed_columns(table, changes);
  bool picks = false;
  for (const Step& step : play.steps) {
    if (!step.is_kept) continue;
    for (const sql::Facts& part : step.statement->facts) {
      if (!part.mentions(table.root) || (part.changes_rows && !part.has_limit)) continue;
      if (depends_on(part, changed)) return false;
      picks = picks || part.has_limit;
    }
  }
  return picks && changes.removed.size() == changes.added.size();
}

}  // namespace

bool arbitrary_picks_explain(const Race& anomaly, const Noise& noise, const Mix& mix) {
  Tables at_fault = tables_at_fault(anomaly, mix);
  if (at_fault.empty()) return false;
  for (const auto& [number, changes] : anomaly.play.changes) {
    const WatchedTable& table = mix.catalog.tables.at(number);
    if (noise.picked_tables.count(number) > 0 && picks_freely(anomaly.play, table, changes))
      at_fault.erase(table.root);
  }
  return at_fault.empty();
}

bool differ_by_picks_alone(const Play& first, const Play& second) {
  const auto is_same = [](const Step& a, const Step& b) { return a.statement == b.statement; };
  const auto picks = [](const Step& step) {
    return step.statement != nullptr && step.statement->has_limit;
  };
  return std::equal(first.steps.begin(), first.steps.end(), second.steps.begin(),
                    second.steps.end(), is_same) &&
         any_of(first.steps, picks);
}

}  // namespace pgconc::explore
