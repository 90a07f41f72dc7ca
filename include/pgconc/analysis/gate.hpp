#pragma once

#include "pgconc/analysis/comparison.hpp"

namespace pgconc::analysis {

/// The answer to "did anything get worse, by these rules?". Lists hold the new cells.
struct Gate {
  enum class Outcome { passed, failed, undecided };

  results::GateRules rules;
  Outcome outcome = Outcome::undecided;
  Cells regressed;                      ///< clearly slower, and by the threshold or more
  Cells latency_regressed;              ///< likewise by p99
  std::vector<PartMatch> slowed_parts;  ///< scripts and statements, by either limit
  Cells broken;
  Cells unmatched;         ///< of either side; they fail the gate if the rules need partners
  Cells unjudged;          ///< any of these leaves the gate undecided
  Cells noisy;             ///< could hide a regression of the threshold's size
  std::size_t judged = 0;  ///< cells with a verdict on all that the rules ask

  /// The rise of p99 that counts. With a set pace, the throughput's threshold stands in.
  double latency_threshold() const {
    return rules.latency_threshold.value_or(rules.threshold.value_or(0));
  }
};

std::string_view to_text(Gate::Outcome outcome);

/// Passes only if something was judged, nothing regressed or broke, and no cell is unjudged.
/// A cell whose old side has no throughput cannot have regressed, and holds nothing up. A new
/// cell that left something untested cannot pass.
///
/// Both limits apply to the median of each script and statement, and that for latency also to a
/// script's p99. A script that ran too seldom for a verdict holds the gate up only if it now reads
/// far more.
///
/// With a set pace, p99 is judged even if the rules have no threshold for it.
Gate check_regressions(const Comparison& comparison, const results::GateRules& rules);

/// Nothing unless the results have a baseline, and rules for it.
std::optional<Gate> baseline_gate(const results::Results& results);

}  // namespace pgconc::analysis
