#pragma once

#include "pgconc/workloads/task.hpp"

/// Gives single scripts of a mix an isolation level of their own.
namespace pgconc::workloads {

/// Its file's name without ".sql". A built-in task's only script has the task's name.
std::string script_name(const Task& task, std::size_t script);

/// The level that the script names last, as results spell it. Empty if it names none.
std::string level_named_in(const script::Script& script);

/// Why the script cannot be given a level; empty if it can.
std::string obstacle_to_level(const script::Script& script);
/// As `plan::TaskEntry::scripts`.
std::map<std::string, std::string> obstacles_to_levels(const Task& task);

struct ScriptAtLevel {
  script::Script script;    ///< whose every BEGIN and SET TRANSACTION names the level
  std::string own_setting;  ///< as `engine::WorkloadStatement::own_setting`
};

/// The task's script, as it is unless `levels` names it. It must have no obstacle.
ScriptAtLevel script_at_level(const Task& task, std::size_t script,
                              const plan::ScriptLevels& levels);

}  // namespace pgconc::workloads
