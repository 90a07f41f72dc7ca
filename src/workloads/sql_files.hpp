#pragma once

#include "pgconc/base/embedded.hpp"

namespace pgconc::workloads {

/// Everything in sql/.
const EmbeddedFiles& sql_files();

}  // namespace pgconc::workloads
