#include <fmt/core.h>

#include "pgconc/sql/parameters.hpp"
#include "pgconc/workloads/warnings.hpp"
#include "variables.hpp"

namespace pgconc::workloads {
namespace {

/// The columns of \sample, and whether the first row has a number there.
std::map<std::string, bool> sampled_columns(const Task& task) {
  std::map<std::string, bool> columns;
  for (const script::Script& script : task.scripts) {
    for (const script::Command& command : script.commands) {
      for (std::size_t i = 0; i < command.columns.size(); ++i) {
        const char* const cell = command.samples->cell(0, i);
        columns[command.samples->columns()[i]] |= cell != nullptr && to_number(cell);
      }
    }
  }
  return columns;
}

/// Those that \set gives a value, and those of the cell or of \sample that spell a number.
std::set<std::string> numbers_of(const Task& task, const Variables& variables) {
  std::set<std::string> names = with_automatic_names({});
  for (const auto& [name, is_number] : sampled_columns(task)) {
    if (is_number) names.insert(name);
  }
  for (const auto& [name, value] : variables) {
    if (to_number(plan::to_text(value))) names.insert(name);
  }
  for (const script::Script& script : task.scripts) {
    for (const script::Command& command : script.commands) {
      if (command.kind == script::Command::Kind::set)
        names.insert(task.symbols.names()[command.slot]);
    }
  }
  return names;
}

/// As the server infers those that are "unknown". Empty if it refuses the statement.
Strings parameter_types(db::Session& session, const script::Sql& sql, const Strings& given) {
  try {
    // A prepared statement outlasts its transaction, and the backend may be a pooler's.
    session.query(fmt::format("SAVEPOINT pgconc; PREPARE pgconc ({}) AS {}", join(given, ", "),
                              sql.with_placeholders()));
  } catch (const db::SqlError&) {
    session.query("ROLLBACK TO pgconc");
    return {};
  }
  const db::Rows types = session.query(
      "SELECT array_to_string(parameter_types, ',') FROM pg_catalog.pg_prepared_statements "
      "WHERE name = 'pgconc'");
  session.query("DEALLOCATE pgconc; ROLLBACK TO pgconc");
  return types.rows.empty() ? Strings() : split(types.text(), ',');
}

/// The first use of a variable whose type changes what the statement does; null for none.
const script::Reference* mistyped_in(db::Session& session, const Task& task, const script::Sql& sql,
                                     const std::set<std::string>& numbers) {
  const std::vector<sql::Statement> statements = sql.statements();
  if (statements.size() != 1) return nullptr;
  std::vector<bool> is_number;
  is_number.reserve(sql.references.size());
  for (const script::Reference& reference : sql.references)
    is_number.push_back(numbers.count(task.symbols.names()[reference.slot]) > 0);
  std::vector<std::size_t> suspects = parameters_whose_type_matters(statements.front(), is_number);
  for (std::size_t& index : suspects) --index;
  if (suspects.empty()) return nullptr;
  const Strings inferred = parameter_types(session, sql, Strings(sql.references.size(), "unknown"));
  if (inferred.size() != sql.references.size()) return nullptr;
  erase_if(suspects, [&](std::size_t index) { return inferred[index] != "text"; });
  // Where the server takes nothing but text, text is what the author meant. Each is tried alone
  // too, since another may be one of those.
  std::vector<std::vector<std::size_t>> trials = {suspects};
  for (const std::size_t index : suspects) add_once(trials, {index});
  for (const std::vector<std::size_t>& timed : trials) {
    Strings pasted(inferred.size(), "unknown");
    for (const std::size_t index : timed) pasted[index] = "int";
    if (!timed.empty() && !parameter_types(session, sql, pasted).empty())
      return &sql.references[timed.front()];
  }
  return nullptr;
}

}  // namespace

Strings warnings_of_types(db::Session& session, const Task& task, const Variables& variables,
                          const results::Settings& settings) {
  Strings warnings;
  if (task.source.built_in) return warnings;
  const std::set<std::string> numbers = numbers_of(task, variables);
  try {
    const db::Transaction never_committed(session);
    if (const auto path = settings.find("search_path"); path != settings.end())
      session.query("SELECT set_config('search_path', " + db::quote(path->second) + ", true)");
    for (const script::Script& script : task.scripts) {
      for (const script::Command& command : script.commands) {
        if (command.sql.references.empty()) continue;
        const script::Reference* const use = mistyped_in(session, task, command.sql, numbers);
        if (use == nullptr) continue;
        const std::string& name = task.symbols.names()[use->slot];
        const bool is_sampled = sampled_columns(task).count(name) > 0;
        warnings.push_back(fmt::format(
            "{0}: the server takes :{1} for text here. {2} its type, as in :{1}::int{3}.",
            use->location.text(), name,
            is_sampled
                ? "If it is a number, give"
                : "By default, pgbench would paste it in as a number. Give each such variable",
            is_sampled ? "" : ", or use -M simple"));
      }
    }
  } catch (const db::SqlError&) {
    // A server that only speaks the protocol may not list its prepared statements.
  }
  return warnings;
}

}  // namespace pgconc::workloads
