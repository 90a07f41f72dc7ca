#include "pgconc/analysis/precision.hpp"

namespace pgconc::analysis {
namespace {

std::int64_t runs_of(const results::Cell& cell) {
  return static_cast<std::int64_t>(cell.runs.size());
}

}  // namespace

results::Precision precision_of(const results::Cell& cell, const results::PrecisionGoal& goal) {
  const std::optional<results::Estimate>& tps = cell.summary.tps;
  if (!tps || tps->mean <= 0) return {};
  const std::optional<double> margin = tps->margin();
  if (!margin) return {};
  const double share = *margin / tps->mean;
  return {runs_of(cell) >= fewest_precise_runs && share <= goal.margin, share};
}

bool wants_another_run(const results::Cell& cell, const results::PrecisionGoal& goal) {
  if (runs_of(cell) >= goal.max_repetitions) return false;
  if (runs_of(cell) < fewest_precise_runs) return true;
  // No number of runs makes a throughput of zero precise.
  const results::Precision precision = precision_of(cell, goal);
  return precision.margin && !precision.reached;
}

void apply_precision(results::Results& results, const results::PrecisionGoal& goal) {
  results.precision = goal;
  for (results::Cell& cell : results.cells) {
    if (cell.status != results::Status::skipped) cell.precision = precision_of(cell, goal);
  }
}

}  // namespace pgconc::analysis
