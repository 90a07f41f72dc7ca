#include "plain_names.hpp"

namespace pgconc::explore {
namespace {

/// Null unless the step is one statement about that table, and committed.
const sql::Facts* statement_on(const Step& step, const std::string& table) {
  if (!step.is_kept || step.statement->facts.size() != 1) return nullptr;
  return step.statement->facts.front().mentions(table) ? &step.statement->facts.front() : nullptr;
}

bool selects(const Step& step, const sql::Facts& query, const std::string& column) {
  return query.names_before_from.count(column) > 0 ||
         std::any_of(step.rows.columns.begin(), step.rows.columns.end(),
                     [&](const db::Rows::Column& each) { return each.name == column; });
}

/// Whether the transaction read a column before `until`, and later overwrote it.
bool overwrites_old_read(const Play& play, std::size_t connection, const std::string& table,
                         std::size_t until) {
  for (std::size_t read = 0; read < until; ++read) {
    const sql::Facts* const query = statement_on(play.steps[read], table);
    if (play.steps[read].connection != connection || query == nullptr || query->changes_rows)
      continue;
    for (std::size_t write = read + 1; write < play.steps.size(); ++write) {
      const sql::Facts* const update = statement_on(play.steps[write], table);
      if (play.steps[write].connection != connection || update == nullptr) continue;
      for (const sql::ColumnWrite& each : update->columns_written) {
        if (!each.uses_old_value && selects(play.steps[read], *query, each.column)) return true;
      }
    }
  }
  return false;
}

/// Each table in which one transaction wrote over another's row, with the later and the earlier.
std::set<std::tuple<std::int64_t, std::size_t, std::size_t>> overwrites_in(const Play& play) {
  std::set<std::tuple<std::int64_t, std::size_t, std::size_t>> found;
  for (const auto& [table, changes] : play.changes) {
    std::map<std::string, std::size_t> writers;
    for (const TableChanges::Write& write : changes.writes) {
      if (!write.to.empty()) writers[write.to] = write.connection;
    }
    for (const TableChanges::Write& write : changes.writes) {
      const auto earlier = writers.find(write.from);
      if (earlier != writers.end() && earlier->second != write.connection)
        found.emplace(table, write.connection, earlier->second);
    }
  }
  return found;
}

bool runs_whole(const Play& play, std::size_t connection) {
  const auto first = std::find(play.moves.begin(), play.moves.end(), connection);
  const auto others =
      std::find_if(first, play.moves.end(), [&](std::size_t mover) { return mover != connection; });
  return std::find(others, play.moves.end(), connection) == play.moves.end();
}

std::size_t queries_of(const Play& play, std::size_t connection) {
  return std::count_if(play.steps.begin(), play.steps.end(), [&](const Step& step) {
    return step.connection == connection && step.is_kept && !step.rows.columns.empty();
  });
}

}  // namespace

std::string plain_name_of(const Race& anomaly, const Catalog& catalog) {
  const Play& play = anomaly.play;
  if (anomaly.departures.empty()) return "failed check";
  const std::set<std::string> at_fault = tables_at_fault(anomaly, catalog);
  bool shares_row = false;
  for (const auto& [number, later, earlier] : overwrites_in(play)) {
    const std::string& table = catalog.tables.at(number).bare_name;
    if (overwrites_old_read(play, later, table, play.endings[earlier].step)) return "lost update";
    shares_row = shares_row || at_fault.count(table) > 0;
  }
  const Order survivors = play.survivors();
  Order readers;
  std::copy_if(survivors.begin(), survivors.end(), std::back_inserter(readers),
               [&](std::size_t connection) { return !play.endings[connection].wrote; });
  // A reader that nobody interrupts sees one state, but one that never should have been.
  if (survivors.size() > 2 && readers.size() == 1 && runs_whole(play, readers.front()))
    return shares_row ? "" : "read-only anomaly";
  if (readers.size() == 1) return queries_of(play, readers.front()) > 1 ? "read skew" : "";
  // In each order, the second would have read what the first wrote.
  const auto second_misses_first = [&](const Race::Departure& departure) {
    return departure.difference.table ||
           play.steps[departure.difference.step.value_or(0)].connection == departure.order.back();
  };
  const bool is_skew =
      survivors.size() == 2 && readers.empty() && !shares_row &&
      std::all_of(anomaly.departures.begin(), anomaly.departures.end(), second_misses_first);
  return is_skew ? "write skew" : "";
}

std::set<std::string> tables_at_fault(const Race& anomaly, const Catalog& catalog) {
  std::set<std::string> tables;
  for (const Race::Departure& departure : anomaly.departures) {
    const OutcomeDifference& difference = departure.difference;
    if (difference.table) tables.insert(catalog.tables.at(*difference.table).bare_name);
    const KnownStatement* const statement =
        difference.step ? anomaly.play.steps[*difference.step].statement : nullptr;
    if (statement == nullptr) continue;
    for (const sql::Facts& part : statement->facts) {
      for (const std::string& name : part.names) {
        if (catalog.neighbours.count(name) > 0) tables.insert(name);
      }
    }
  }
  return tables;
}

}  // namespace pgconc::explore
