#pragma once

#include "pgconc/script/script.hpp"

namespace pgconc::script {

/// Throws `UsageError` at a command that misuses a pipeline on every path that reaches it.
void check_pipelines(const Script& script);

}  // namespace pgconc::script
