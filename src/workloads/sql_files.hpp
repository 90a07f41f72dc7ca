#pragma once

#include "pgconc/base/embedded.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

/// Everything in sql/.
const EmbeddedFiles& sql_files();

/// The commands of a file there, with the variables pasted in.
std::vector<db::FileCommand> commands_of(const std::string& path, const Variables& variables);

}  // namespace pgconc::workloads
