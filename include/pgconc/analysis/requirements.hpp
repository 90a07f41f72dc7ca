#pragma once

#include <functional>

#include "pgconc/analysis/reading.hpp"

namespace pgconc::results {
struct RaceFinding;
}

namespace pgconc::analysis {

/// A bound on one figure of a cell, such as "p99<50ms".
struct Requirement {
  std::string text;
  std::function<std::optional<double>(const Cell&)> measure;
  std::function<bool(double, double)> holds;  ///< of the measured value and the limit
  double limit = 0;
  std::string unit;  ///< of both: "ms", "%", or empty
  /// Of a time: what it comes to if a transaction that failed counts as one that never ended.
  std::function<std::optional<double>(const Cell&)> measure_with_failures;
  bool bounds_failures = false;
};

/// A comma-separated list. Throws `UsageError`.
std::vector<Requirement> parse_requirements(std::string_view list);
/// Those that are recorded.
std::vector<Requirement> requirements_of(const results::Results& results);

/// Whether one of them says how many transactions may fail.
bool allows_failures(const std::vector<Requirement>& requirements);

/// A cell does not pass if it did not finish, failed a check, completed no transaction or has a
/// script that found no rows, nor on a figure that it lacks. Unless the requirements allow
/// failures, those count as too slow.
results::Compliance compliance_of(const Cell& cell, const std::vector<Requirement>& requirements);

/// Records the requirements, and marks each cell that was not skipped.
void apply_requirements(results::Results& results, const std::vector<Requirement>& requirements);

/// Marked cells that differ in nothing but the size of a pool, pgconc's or the pooler's; often just
/// one.
struct PoolSweep {
  Cells cells;  ///< the smallest pool first
  const Cell* smallest_passing = nullptr;
};

/// Of a search, only the cell that it recommends takes part.
std::vector<PoolSweep> pool_sweeps(const results::Results& results);

/// Whether an exploration has the figure: `anomalies`, `deadlocks` and `failed` count the findings
/// of those kinds that are not accepted.
bool applies_to_exploration(const Requirement& requirement);

/// Whether the finding counts towards a requirement that its exploration misses.
bool breaks_requirement(const results::Results& results, const results::Exploration& exploration,
                        const results::RaceFinding& finding);

/// True with no requirements. An exploration must meet them at each of its levels, as far as it
/// has tested. In a benchmark there must be a sweep, and each needs a cell that passes.
bool meets_requirements(const results::Results& results);

}  // namespace pgconc::analysis
