#pragma once

#include "pgconc/script/script.hpp"

namespace pgconc::script {

/// Throws `UsageError` unless every path through the script opens and closes its pipelines
/// properly, and reads no result inside one.
void check_pipelines(const Script& script);

}  // namespace pgconc::script
