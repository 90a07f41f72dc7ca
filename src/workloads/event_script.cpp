#include "pgconc/workloads/event_script.hpp"

#include <fmt/core.h>

#include "migration_tools.hpp"
#include "pgconc/base/files.hpp"
#include "variables.hpp"

namespace pgconc::workloads {
namespace {

using script::Command;

/// Flyway's ${name}, which may stand anywhere.
Strings placeholders_in(std::string_view text) {
  Strings names;
  for (std::size_t at = 0; (at = text.find("${", at)) != std::string_view::npos;) {
    at += 2;
    const std::string_view name = text.substr(at, text.find('}', at) - at);
    if (script::is_variable_name(name)) add_once(names, std::string(name));
  }
  return names;
}

void capture(const db::Rows& rows, const script::Sql& sql, const script::Scope& scope) {
  if (sql.capture == script::Sql::Capture::gset && rows.rows.size() != 1) {
    throw script::EvaluationError(fmt::format("\\gset expected one row, got {}", rows.rows.size()));
  }
  for (std::size_t i = 0; i < rows.columns.size() && !rows.rows.empty(); ++i) {
    const std::optional<script::Slot> slot = scope.symbols.find(sql.prefix + rows.columns[i].name);
    if (!slot) continue;
    const std::optional<std::string>& value = rows.rows.back()[i];
    value ? scope.variables[*slot].set_text(*value) : scope.variables[*slot].set({});
  }
}

void send(std::size_t place, const script::Sql& sql, const std::string& text,
          const script::Scope& scope, EventScript::Server& server) {
  const db::Rows rows = server.execute(place, text);
  if (sql.capture == script::Sql::Capture::none) return;
  if (sql.capture != script::Sql::Capture::gexec) return capture(rows, sql, scope);
  for (const db::Rows::Row& row : rows.rows) {
    for (const std::optional<std::string>& made : row) server.execute(place, made.value_or(""));
  }
}

}  // namespace

EventScript::EventScript(SourceFile file, const std::set<std::string>& defined)
    : file_(std::move(file)) {
  const auto load = [](const std::string& path) {
    return std::make_shared<script::Samples>(path, read_utf8_file(path, script::largest_samples));
  };
  const std::string text = as_psql_script(file_);
  script_ = script::parse(file_.name, text, symbols_, load, script::Reading::psql);
  if (script_.commands.empty()) throw UsageError(file_.name + " holds no commands");
  for (const std::string& name : is_flyways(file_.name) ? placeholders_in(text) : Strings())
    script_.reads.push_back({symbols_.slot(name), {file_.name}});
  script::check_variables({&script_}, symbols_, with_automatic_names(defined));
}

void EventScript::play(const Variables& variables, std::uint64_t seed, Server& server) const {
  using Kind = Command::Kind;
  const Variables placeholders = is_flyways(file_.name) ? variables : Variables();
  play_once(script_, symbols_, variables, seed, [&](std::size_t place, const script::Scope& scope) {
    const Command& command = script_.commands[place];
    std::string text;
    if (command.kind == Kind::sql) {
      script::substitute(command.sql, scope, text);
      for (const auto& [name, value] : placeholders)
        text = replace_all(text, "${" + name + "}", plan::to_text(value));
      send(place, command.sql, text, scope, server);
    } else if (command.kind == Kind::set_text) {
      script::Variable& variable = scope.variables[command.slot];
      if (command.sql.pieces.empty()) {
        variable = {};
        return;
      }
      script::substitute(command.sql, scope, text);
      variable.set_text(text);
      if (symbols_.names()[command.slot] == "AUTOCOMMIT")
        server.set_pipeline(!script::is_true(variable.value().value_or(true)));
    } else if (command.kind == Kind::sleep) {
      server.sleep(script::sleep_length(command, scope));
    } else {
      server.set_pipeline(false);
      server.set_pipeline(command.kind != Kind::end_pipeline);
    }
  });
}

}  // namespace pgconc::workloads
