#pragma once

#include "commands.hpp"
#include "pgconc/analysis/assess.hpp"
#include "pgconc/analysis/gate.hpp"

/// Exit statuses. These also say on standard error what went wrong, since the report may have gone
/// to a file.
namespace pgconc::cli {

/// For the cells of a benchmark, or for explorations. `origin` leads each line.
Exit exit_for_results(const results::Results& results, const std::string& origin = {});

Exit exit_for(const analysis::Gate& gate);

/// Of assessed results.
Exit exit_for(const analysis::Criteria& criteria, const results::Results& results);

}  // namespace pgconc::cli
