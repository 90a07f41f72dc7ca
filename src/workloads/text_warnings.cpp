#include <fmt/core.h>

#include "pgconc/sql/names.hpp"
#include "pgconc/workloads/warnings.hpp"
#include "variables.hpp"

namespace pgconc::workloads {
namespace {

/// Those that the task reads or sets anywhere, and the columns that a \gset names.
std::set<std::string> names_with_values(const Task& task, const std::set<std::string>& defined) {
  std::set<std::string> names = with_automatic_names(defined);
  names.insert(task.symbols.names().begin(), task.symbols.names().end());
  for (const script::Script& script : task.scripts) {
    for (const script::Command& command : script.commands) {
      if (command.sql.capture == script::Sql::Capture::none) continue;
      for (const sql::Statement& statement : command.sql.statements()) {
        for (const std::string& name : column_names(statement))
          names.insert(command.sql.prefix + name);
      }
    }
  }
  return names;
}

/// The first of `names` that follows a single colon; empty for none.
std::string variable_in(const std::string& text, const std::set<std::string>& names) {
  for (const std::string& part : split(replace_all(" " + text, "::", " "), ':')) {
    std::size_t length = 0;
    while (length < part.size() && script::is_variable_name(part.substr(0, length + 1))) ++length;
    if (names.count(part.substr(0, length)) > 0) return part.substr(0, length);
  }
  return {};
}

void warn_of_quoted(const script::Script& script, const script::Command& command,
                    const sql::Statement& statement, const std::set<std::string>& names,
                    Strings& warnings) {
  for (const auto& [line, text] : quoted_texts(statement)) {
    const std::string name = variable_in(text, names);
    if (name.empty()) continue;
    add_once(warnings, fmt::format("{0}:{1}: :{2} is inside quotes, so pgconc sends it as plain "
                                   "text. By default, pgbench would paste in its value. Write :{2} "
                                   "outside the quotes, and join any text to it with ||.",
                                   script.name, command.location.line + line - 1, name));
  }
}

}  // namespace

Strings warnings_of_text(const Task& task, const std::set<std::string>& defined) {
  Strings warnings;
  if (task.source.built_in) return warnings;
  const std::set<std::string> names = names_with_values(task, defined);
  for (const script::Script& script : task.scripts) {
    bool names_level = false;
    for (const script::Command& command : script.commands) {
      for (const sql::Statement& statement : command.sql.statements()) {
        if (!task.source.as_pgbench) warn_of_quoted(script, command, statement, names, warnings);
        // The cell's level is only the default, though it heads the table.
        if (!statement.names_level || std::exchange(names_level, true)) continue;
        warnings.push_back(
            fmt::format("{} names an isolation level of its own. Its transactions run at that "
                        "level, even where the report shows another.",
                        command.location.text()));
      }
    }
    if (!script.has(script::Command::Kind::sql))
      warnings.push_back(script.name + " holds no SQL, so its figures say nothing of the server.");
  }
  return warnings;
}

}  // namespace pgconc::workloads
