#include "pgconc/analysis/precision.hpp"

#include <cmath>

#include "pgconc/analysis/parts.hpp"

namespace pgconc::analysis {
namespace {

std::int64_t runs_of(const Cell& cell) {
  return static_cast<std::int64_t>(cell.runs.size());
}

}  // namespace

results::Precision precision_of(const Cell& cell, const results::PrecisionGoal& goal) {
  const std::optional<results::Estimate>& tps = cell.summary.tps;
  if (!tps || tps->mean <= 0) return {};
  const std::optional<double> margin = tps->margin();
  if (!margin) return {};
  const double share = *margin / tps->mean;
  return {runs_of(cell) >= fewest_precise_runs && share <= goal.margin, share};
}

bool wants_another_run(const Cell& cell, const results::PrecisionGoal& goal) {
  if (runs_of(cell) >= goal.max_repetitions) return false;
  if (runs_of(cell) < fewest_precise_runs) return true;
  // No number of runs makes a throughput of zero precise.
  const results::Precision precision = precision_of(cell, goal);
  return precision.margin && !precision.reached;
}

std::int64_t runs_lacking(const Cell& cell, bool is_compared) {
  const auto runs = static_cast<double>(runs_of(cell));
  double needed = 0;
  if (precision_of(cell, usual_goal).margin > usual_goal.margin) {
    const results::Estimate& tps = cell.summary.tps.value();
    // The normal quantile, and the three runs that Student's t costs beyond that.
    const double spread = 2.24 * tps.stddev.value_or(0) / tps.mean / usual_goal.margin;
    needed = std::max(runs + 1, spread * spread + 3);
  }
  for (const results::Part& script : cell.scripts) {
    const auto count = static_cast<double>(script.latency.count());
    if (is_compared && count > 0) needed = std::max(needed, runs * fewest_executions / count);
  }
  needed = std::min(std::ceil(needed), static_cast<double>(usual_goal.max_repetitions));
  return static_cast<std::int64_t>(std::max(needed - runs, 0.0));
}

void apply_precision(results::Results& results, const results::PrecisionGoal& goal) {
  results.precision = goal;
  for (Cell& cell : results.cells) {
    if (cell.status != results::Status::skipped) cell.precision = precision_of(cell, goal);
  }
}

}  // namespace pgconc::analysis
