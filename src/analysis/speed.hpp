#pragma once

#include "pgconc/analysis/change.hpp"
#include "t_tests.hpp"

/// What a comparison reads off a cell, and how far failures let it trust that.
namespace pgconc::analysis {

/// Nothing for a cell that failed or has no runs, or if a run has no such speed.
std::optional<LogSample> log_speeds(const Cell& cell, Judged figure, Pairing pairing);

/// Takes back what failures, or arrivals that never started, could have caused, and says why.
void allow_for_failures(const Pair& pair, Judged figure, const std::string& reference_name,
                        results::Change& change);

}  // namespace pgconc::analysis
