#pragma once

#include "commands.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::cli {

/// What failed takes precedence over what was not tested, or could not be written.
inline Exit graver(Exit a, Exit b) {
  return static_cast<int>(a) > static_cast<int>(b) ? a : b;
}

/// For the cells of a benchmark, or for explorations. It says on standard error too what went
/// wrong, since the report may have gone to a file. `origin` leads each line.
Exit exit_for_results(const results::Results& results, const std::string& origin = {});

}  // namespace pgconc::cli
