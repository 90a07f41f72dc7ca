#pragma once

#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {

/// Fewer runs agree by luck too often for their interval to be a reason to stop.
inline constexpr std::int64_t fewest_precise_runs = 5;

results::Precision precision_of(const Cell& cell, const results::PrecisionGoal& goal);

/// Whether another run is allowed, and could bring the cell nearer to the goal.
bool wants_another_run(const Cell& cell, const results::PrecisionGoal& goal);

/// What a job without --repetitions aims at.
inline constexpr results::PrecisionGoal usual_goal{0.1, 30};

/// About how many more runs the cell needs for that, or 0. If it `is_compared`, each of its scripts
/// also needs enough executions for a verdict.
std::int64_t runs_lacking(const Cell& cell, bool is_compared);

/// Records the goal, and how near to it each cell came that was not skipped.
void apply_precision(results::Results& results, const results::PrecisionGoal& goal);

}  // namespace pgconc::analysis
