#pragma once

#include <string>
#include <vector>

#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

inline constexpr std::string_view default_group = "classic";

/// The tasks in sql/tasks, in the order in which reports list them.
const std::vector<TaskSource>& built_in_tasks();

Strings group_names();

/// Those of both groups and tasks.
Strings known_names();

/// The task, or the tasks of the group; none if there is no such name.
std::vector<TaskSource> find_built_in(std::string_view name);

}  // namespace pgconc::workloads
