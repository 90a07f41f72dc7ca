#pragma once

#include "../commands/commands.hpp"
#include "pgconc/analysis/gate.hpp"

namespace pgconc::cli {

/// Nothing unless one of `gate_options` is given. Throws `UsageError`.
std::optional<results::GateRules> read_gate(const Settings& settings);

/// Says on standard error too what is wrong, since the report may have gone to a file.
Exit exit_for(const analysis::Gate& gate);

}  // namespace pgconc::cli
