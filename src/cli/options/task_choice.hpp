#pragma once

#include "pgconc/workloads/task.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// The tasks that `--task` and `-f` name, with their files read. Their names are distinct.
/// Throws `UsageError`.
std::vector<workloads::TaskSource> choose_tasks(const Settings& settings);

/// The script of an event, as a task. Throws `UsageError`.
workloads::TaskSource read_event_script(const Given& path);

}  // namespace pgconc::cli
