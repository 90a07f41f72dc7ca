#pragma once

#include "pgconc/analysis/change.hpp"
#include "t_tests.hpp"

/// What a comparison reads off a cell, and how far failures let it trust that.
namespace pgconc::analysis {

/// A figure of a run, as a speed: more is faster.
enum class Speed { commits, rollbacks, inverse_p99, inverse_median };

/// Throughput counts commits, unless neither cell has any and both roll back as intended.
Speed speed_for(const Pair& pair, Judged figure);

/// Nothing for a cell that failed or has no runs, or if a run has no such speed.
std::optional<LogSample> log_speeds(const results::Cell& cell, Speed speed, Pairing pairing);

/// Takes back what failures, or arrivals that never started, could have caused, and says why.
void allow_for_failures(const Pair& pair, Judged figure, const std::string& reference_name,
                        results::Change& change);

}  // namespace pgconc::analysis
