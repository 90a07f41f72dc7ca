#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::workloads {

/// Whether it has a name such as V2__add_note.sql.
bool is_flyways(const std::string& path);

/// The file as psql would have to get it, to do what its tool does. Each statement keeps its line.
/// Throws `UsageError`.
std::string as_psql_script(const results::SourceFile& file);

}  // namespace pgconc::workloads
