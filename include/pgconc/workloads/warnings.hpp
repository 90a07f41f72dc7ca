#pragma once

#include "pgconc/workloads/task.hpp"

/// What a user's script does that its author may not expect. Each warning names the place.
namespace pgconc::workloads {

/// By the scripts' text. `defined` are the names given with -D.
Strings warnings_of_text(const Task& task, const std::set<std::string>& defined);

/// Of variables that the server would take for text as parameters, and for numbers if they were
/// pasted in. It prepares statements under `settings`, and runs none.
Strings warnings_of_types(db::Session& session, const Task& task, const Variables& variables,
                          const results::Settings& settings);

}  // namespace pgconc::workloads
