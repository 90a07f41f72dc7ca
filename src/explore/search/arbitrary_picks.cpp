#include "arbitrary_picks.hpp"

#include "plain_names.hpp"

namespace pgconc::explore {
namespace {

bool is_pick(const sql::Statement& statement) {
  return statement.has({"limit"}) || statement.has({"fetch"});
}

/// What a locking query returns is up to date, so there only its conditions and its order count.
bool depends_on(const sql::Statement& pick, const std::set<std::string>& columns) {
  bool counts = !pick.writes && !pick.has({"for", "update"}) && !pick.has({"key", "update"});
  for (const sql::Token& token : pick.tokens) {
    if (counts && (token.is("*") || (token.is_name() && columns.count(token.text) > 0)))
      return true;
    counts = counts || token.is("from");
  }
  return false;
}

bool picks_freely(const Play& play, const Table& table, const TableChanges& changes) {
  const std::set<std::string> changed = changed_columns(table, changes);
  bool picks = false;
  for (const Step& step : play.steps) {
    for (std::size_t i = 0; step.is_kept && i < step.statement->parts.size(); ++i) {
      const sql::Statement& part = step.statement->parts[i];
      const bool reads_table =
          std::any_of(part.tokens.begin(), part.tokens.end(), [&](const sql::Token& token) {
            return token.is_name() && token.text == table.bare_name;
          });
      if (!reads_table || (part.writes && !is_pick(part))) continue;
      if (depends_on(part, changed)) return false;
      picks = picks || is_pick(part);
    }
  }
  return picks && changes.removed.size() == changes.added.size();
}

}  // namespace

bool arbitrary_picks_explain(const Race& anomaly, const Noise& noise, const Catalog& catalog) {
  std::set<std::string> at_fault = tables_at_fault(anomaly, catalog);
  if (at_fault.empty()) return false;
  for (const auto& [number, changes] : anomaly.play.changes) {
    const Table& table = catalog.tables.at(number);
    if (noise.picked_tables.count(number) > 0 && picks_freely(anomaly.play, table, changes))
      at_fault.erase(table.bare_name);
  }
  return at_fault.empty();
}

bool differ_by_picks_alone(const Play& first, const Play& second) {
  const auto is_same = [](const Step& a, const Step& b) { return a.statement == b.statement; };
  const auto picks = [](const Step& step) {
    return step.statement != nullptr &&
           std::any_of(step.statement->parts.begin(), step.statement->parts.end(), is_pick);
  };
  return std::equal(first.steps.begin(), first.steps.end(), second.steps.begin(),
                    second.steps.end(), is_same) &&
         std::any_of(first.steps.begin(), first.steps.end(), picks);
}

}  // namespace pgconc::explore
