#pragma once

#include "pgconc/workloads/task.hpp"
#include "request.hpp"

namespace pgconc::cli {

/// The tasks that `--task` and `-f` name, with their files read. Their names are distinct.
/// Throws `UsageError`.
std::vector<workloads::TaskSource> choose_tasks(const OptionValues& settings);

/// A mix of scripts. It is named after its files alone, so that runs from different folders
/// compare.
workloads::TaskSource users_task(std::vector<workloads::WeightedFile> scripts);

/// The file of an event, and the same as a task. They throw `UsageError`.
workloads::SourceFile read_event_file(const Given& path);
workloads::TaskSource read_event_script(const Given& path);

}  // namespace pgconc::cli
