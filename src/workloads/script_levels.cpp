#include "pgconc/workloads/script_levels.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/sql/facts.hpp"

namespace pgconc::workloads {
namespace {

using Level = sql::Modes::Level;

bool takes_modes(const sql::Statement& part) {
  return part.role == sql::Role::begin || part.role == sql::Role::set_transaction;
}

const std::map<std::string, Level>& levels_by_name() {
  static const std::map<std::string, Level> levels = {{"read_committed", Level::read_committed},
                                                      {"repeatable_read", Level::repeatable_read},
                                                      {"serializable", Level::serializable}};
  return levels;
}

}  // namespace

std::string script_name(const Task& task, std::size_t script) {
  if (task.source.built_in && task.scripts.size() == 1) return task.source.name;
  return std::filesystem::path(task.scripts[script].name).stem();
}

std::string level_named_in(const script::Script& script) {
  std::string named;
  for (const script::Command& command : script.commands) {
    for (const sql::Statement& part : command.sql.statements()) {
      if (!part.names_level) continue;
      named = "read_committed";
      sql::Facts facts(part);
      facts.names.insert(facts.strings.begin(), facts.strings.end());
      for (const std::string& text : facts.names) {
        const std::string word = split(to_lower(text), ' ').front();
        if (word == "repeatable") named = "repeatable_read";
        if (word == "serializable") named = word;
      }
    }
  }
  return named;
}

std::string obstacle_to_level(const script::Script& script) {
  for (const script::Command& command : script.commands) {
    const std::vector<sql::Statement> parts = command.sql.statements();
    for (const sql::Statement& part : parts) {
      const std::string where = command.location.text();
      if (part.names_level && (!takes_modes(part) || !command.sql.references.empty()))
        return where + " sets a level in a way that --level cannot replace; name it in the BEGIN";
      if (parts.size() > 1 &&
          (takes_modes(part) || (ends_block(part.role) && &part != &parts.back())))
        return where + " joins BEGIN or COMMIT to another statement; --level needs them apart";
    }
  }
  return {};
}

std::map<std::string, std::string> obstacles_to_levels(const Task& task) {
  std::map<std::string, std::string> obstacles;
  for (std::size_t i = 0; i < task.scripts.size(); ++i) {
    // The checks of these tasks go by the cell's level.
    obstacles[script_name(task, i)] =
        task.source.built_in && task.scripts.size() == 1
            ? task.source.name + " has one script, so give its level with --isolation"
            : obstacle_to_level(task.scripts[i]);
  }
  return obstacles;
}

ScriptAtLevel script_at_level(const Task& task, std::size_t script,
                              const plan::ScriptLevels& levels) {
  ScriptAtLevel changed{task.scripts[script], ""};
  const auto level = levels.find(script_name(task, script));
  if (level == levels.end()) return changed;
  sql::Modes wanted{Level::serializable, sql::Modes::Switch::on, sql::Modes::Switch::on};
  changed.own_setting = "SET TRANSACTION" + wanted.sql();
  if (level->second != plan::deferrable_level) {
    wanted = {levels_by_name().at(level->second)};
    changed.own_setting =
        fmt::format("SET LOCAL transaction_isolation = '{}'", plan::isolation_words(level->second));
  }
  for (script::Command& command : changed.script.commands) {
    const std::vector<sql::Statement> parts = command.sql.statements();
    if (parts.size() != 1 || (parts[0].role != sql::Role::begin && !parts[0].names_level)) continue;
    sql::Modes modes = parts[0].modes;
    modes.update(wanted);
    command.sql.pieces = {(parts[0].role == sql::Role::begin ? "BEGIN" : "SET TRANSACTION") +
                          modes.sql()};
    command.sql.references.clear();
  }
  return changed;
}

}  // namespace pgconc::workloads
