#include "candidates.hpp"

#include <fmt/core.h>

#include "../search/causes.hpp"
#include "pgconc/sql/rewrite.hpp"

namespace pgconc::explore {
namespace {

/// A step that is one statement of a script, about some table.
struct PlayedLine {
  const Step* step;
  std::size_t program;
  std::size_t number;  ///< among the script's commands
  const script::Command* command;
  const sql::Facts* facts;

  /// Empty if it names more than one.
  std::string table() const {
    return facts->tables.size() == 1 ? facts->tables[0].name.bare() : "";
  }
};

std::vector<PlayedLine> lines_in(const Race& race, const Scripts& scripts) {
  std::vector<PlayedLine> lines;
  for (const Step& step : race.play.steps) {
    if (step.statement == nullptr || step.statement->facts.size() != 1) continue;
    const std::size_t number = race.trial.members[step.connection].program;
    const Program& program = scripts.program(number);
    const script::Command* const command = program.command_at(step.statement->location);
    if (command == nullptr || step.statement->facts[0].tables.empty()) continue;
    lines.push_back({&step, number,
                     static_cast<std::size_t>(command - program.script().commands.data()), command,
                     step.statement->facts.data()});
  }
  return lines;
}

const WatchedTable* table_named(const std::string& name, const Catalog& catalog) {
  for (const auto& entry : catalog.tables) {
    if (entry.second.root == name) return &entry.second;
  }
  return nullptr;
}

/// In quotes only if its letters need them. The server refuses a fix with a reserved word.
std::string as_sql(const std::string& name) {
  const bool is_plain = all_of(name, [](unsigned char c) {
    return std::islower(c) != 0 || std::isdigit(c) != 0 || c == '_';
  });
  return is_plain ? name : db::quote_name(name);
}

/// Whether the read returns plain columns of the row that the UPDATE finds.
bool reads_row_of(const PlayedLine& read, const PlayedLine& update) {
  const auto value_of = [](const PlayedLine& line, const sql::Predicate& predicate) {
    const std::vector<script::Reference>& references = line.command->sql.references;
    return std::tuple(predicate.column, predicate.sign, predicate.constant,
                      predicate.parameter - 1 < references.size()
                          ? std::optional(references[predicate.parameter - 1].slot)
                          : std::nullopt);
  };
  const auto is_shared = [&](const sql::Predicate& own) {
    // One with no sign is the number after LIMIT.
    return own.sign.empty() ? own.parameter == 0 && read.facts->has_limit
                            : any_of(update.facts->predicates, [&](const sql::Predicate& other) {
                                return value_of(read, own) == value_of(update, other);
                              });
  };
  return update.table() == read.table() && all_of(read.facts->predicates, is_shared) &&
         common_to(read.facts->functions, read.facts->names_before_from).empty() &&
         !read.facts->mentions("case");
}

/// The column that each variable of a \gset holds. Nothing if the script uses one elsewhere than in
/// `update`, or if one is no plain column.
std::optional<std::map<std::string, std::string>> columns_passed(const PlayedLine& read,
                                                                 const PlayedLine& update,
                                                                 const Scripts& scripts) {
  const Program& program = scripts.program(read.program);
  const WatchedTable* const table = table_named(read.table(), scripts.catalog);
  if (table == nullptr) return std::nullopt;
  Strings named;
  for (const WatchedTable::Column& column : table->columns) {
    if (read.facts->names_before_from.count(column.name) > 0 || read.facts->selects_all)
      named.push_back(column.name);
  }
  std::map<std::string, std::string> columns;
  for (const db::Rows::Column& result : read.step->rows.columns) {
    const std::string variable = read.command->sql.prefix + result.name;
    const auto uses_in = [&](const std::vector<script::Reference>& references) {
      return count_if(references, [&](const auto& reference) {
        return reference.slot == program.task->symbols.find(variable);
      });
    };
    const auto uses = uses_in(update.command->sql.references);
    if (uses != uses_in(program.script().reads)) return std::nullopt;
    if (uses == 0) continue;
    if (named.size() != 1 && !contains(named, result.name)) return std::nullopt;
    columns[variable] = as_sql(named.size() == 1 ? named[0] : result.name);
  }
  return columns;
}

/// A statement that locks the rows of those lines, which are about one table, in its key's order.
std::string locking(const std::vector<const PlayedLine*>& lines, const Scripts& scripts) {
  const WatchedTable* const table = table_named(lines[0]->table(), scripts.catalog);
  Strings conditions;
  for (const PlayedLine* line : lines) {
    const std::string text =
        line->command->sql.as_written(scripts.program(line->program).task->symbols);
    conditions.push_back(replace_all(sql::where_condition(text), "\n", " "));
  }
  if (table == nullptr || contains(conditions, "")) return {};
  Strings key;
  for (const WatchedTable::Column& column : table->columns) {
    if (column.is_key) key.push_back(as_sql(column.name));
  }
  const std::string& alias = lines[0]->facts->tables[0].alias;
  return fmt::format("SELECT FROM {}{} WHERE {}{} FOR UPDATE;", table->shown_name,
                     alias.empty() ? "" : " " + as_sql(alias),
                     lines.size() == 1 ? conditions[0] : "(" + join(conditions, ") OR (") + ")",
                     key.empty() ? "" : " ORDER BY " + join(key, ", "));
}

/// Whether it asks if there is such a row, or for the highest number. A sum or a range allows
/// several rows, and so may a count that is held against a limit from another table.
bool looks_for_one_row(const sql::Facts& read, const WatchedTable& table,
                       const OperationFacts& operation) {
  const auto is_range = [](const sql::Predicate& each) {
    return !each.sign.empty() && each.sign != "=";
  };
  Tables queried;
  for (const sql::Facts& query : operation.queries)
    queried.merge(common_to(operation.footprint.reads, query.names));
  return read.has_query && read.mentions(table.root) && !read.calls("sum") &&
         !(read.calls("count") && queried != Tables{table.root}) &&
         none_of(read.predicates, is_range);
}

/// Those of a table's columns that the departing reads go by, and that its new rows agree in.
Strings columns_looked_up(const Race& race, const Mix& mix, const WatchedTable& table,
                          const std::vector<TableChanges::Version>& added) {
  Strings columns;
  const Race::Departure* const first = race.departures.empty() ? nullptr : race.departures.data();
  for (std::size_t index = 0; first != nullptr && index < race.play.steps.size(); ++index) {
    const Step& step = race.play.steps[index];
    // Where only the tables differ, the read is within the statement that wrote.
    if (step.statement == nullptr || first->difference.step.value_or(index) != index) continue;
    for (const sql::Facts& read : step.statement->facts) {
      if (!looks_for_one_row(read, table, mix.operation(race.trial, step.connection))) continue;
      const std::set<std::string>& names = read.calls("max") ? read.names : read.names_after_from;
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (names.count(table.columns[i].name) > 0 && added[0].values[i] &&
            added[0].values[i] == added[1].values[i])
          add_once(columns, as_sql(table.columns[i].name));
      }
    }
  }
  return columns;
}

}  // namespace

std::vector<Edits> row_locks_for(const Race& race, const Edits& base, const Scripts& scripts) {
  const bool loses_update = race.causes.front().kind == Cause::Kind::lost_update;
  Tables at_fault = loses_update ? Tables() : tables_at_fault(race, scripts);
  for (const Cause& cause : race.causes) at_fault.insert(cause.tables.begin(), cause.tables.end());
  std::vector<Edits> candidates;
  std::vector<Edits> elsewhere;
  std::map<std::size_t, Edits> by_script;
  Edits all = base;
  for (const PlayedLine& line : lines_in(race, scripts)) {
    if (!line.step->is_kept || line.facts->command != "select" ||
        line.facts->row_lock != sql::RowLock::none)
      continue;
    const auto locked = [&](Edits edits) {
      edits[line.program].locked.insert(line.number);
      return edits;
    };
    if (common_to(scripts.footprint_of(race.trial, *line.step).reads, at_fault).empty()) {
      if (!loses_update) add_once(elsewhere, locked(base));
      continue;
    }
    add_once(candidates, locked(base));
    Edits& own = by_script.emplace(line.program, base).first->second;
    own = locked(own);
    all = locked(all);
  }
  for (const auto& entry : by_script) add_once(candidates, entry.second);
  if (all != base) add_once(candidates, all);
  candidates.insert(candidates.end(), elsewhere.begin(), elsewhere.end());
  return candidates;
}

std::vector<Edits> atomic_updates_for(const Race& race, const Edits& base, const Scripts& scripts) {
  const std::vector<PlayedLine> lines = lines_in(race, scripts);
  Edits edits = base;
  for (const PlayedLine& read : lines) {
    if (read.facts->command != "select" || read.command->sql.capture == script::Sql::Capture::none)
      continue;
    for (const PlayedLine& update : lines) {
      if (update.step->connection != read.step->connection || update.facts->command != "update" ||
          !reads_row_of(read, update))
        continue;
      const auto columns = columns_passed(read, update, scripts);
      if (!columns || columns->empty()) continue;
      edits[read.program].removed.insert(read.number);
      edits[read.program].inlined[update.number].insert(columns->begin(), columns->end());
    }
  }
  return edits == base ? std::vector<Edits>() : std::vector{edits};
}

std::vector<Edits> unique_indexes_for(const Race& race, const Edits& base, const Scripts& scripts) {
  std::vector<Edits> candidates;
  for (const auto& [number, changes] : race.play.changes) {
    const WatchedTable& table = scripts.catalog.tables.at(number);
    if (changes.added.size() != 2 || !changes.removed.empty()) continue;
    const Strings columns = columns_looked_up(race, scripts, table, changes.added);
    if (columns.empty()) continue;
    // A database gets one such index at a time.
    const UniqueKey index{table.shown_name, join(columns, ", ")};
    if (!base.empty() && base.begin()->second.index.key() != index.key()) continue;
    Edits& edits = candidates.emplace_back(base);
    // Any script that writes the table may be one that the index stops.
    for (std::size_t each = 0; each < scripts.operations.size(); ++each) {
      const Program& program = scripts.program(each);
      if (program.task == &scripts.question.task &&
          (program.footprint.is_unknown || program.footprint.writes.count(table.root) > 0))
        edits[each].index = index;
    }
  }
  return candidates;
}

std::vector<Edits> lock_orders_for(const Race& race, const Edits& base, const Scripts& scripts) {
  const std::vector<PlayedLine> lines = lines_in(race, scripts);
  const Tables& tables = race.causes.front().tables;
  std::vector<Edits> candidates;
  Edits all = base;
  for (const PlayedLine& wait : lines) {
    if (!contains(race.play.deadlock, wait.step - race.play.steps.data())) continue;
    const auto* held = first_where(lines, [&](const PlayedLine& line) {
      const Footprint& footprint = scripts.footprint_of(race.trial, *line.step);
      return line.step->connection == wait.step->connection && footprint.is_writer() &&
             !common_to(footprint.all(), tables).empty();
    });
    if (held == nullptr) continue;
    std::vector<const PlayedLine*> rows = {&wait};
    if (held != &wait && held->table() == wait.table()) rows.insert(rows.begin(), held);
    const std::string statement = locking(rows, scripts);
    if (statement.empty()) continue;
    Edits own = base;
    own[wait.program].preceded[held->number] = all[wait.program].preceded[held->number] = statement;
    add_once(candidates, own);
  }
  if (all != base) add_once(candidates, all);
  return candidates;
}

}  // namespace pgconc::explore
