#pragma once

#include <cstdint>

#include "pgconc/results/results.hpp"

namespace pgconc::analysis {

/// Fewer runs agree by luck too often for their interval to be a reason to stop.
inline constexpr std::int64_t fewest_precise_runs = 5;

results::Precision precision_of(const results::Cell& cell, const results::PrecisionGoal& goal);

/// Whether another run is allowed, and could bring the cell nearer to the goal.
bool wants_another_run(const results::Cell& cell, const results::PrecisionGoal& goal);

/// Records the goal, and how near to it each cell came that was not skipped.
void apply_precision(results::Results& results, const results::PrecisionGoal& goal);

}  // namespace pgconc::analysis
