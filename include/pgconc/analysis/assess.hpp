#pragma once

#include "pgconc/analysis/requirements.hpp"

namespace pgconc::analysis {

/// What `--baseline`, `--require`, `--precision` and the gate's options ask of results.
struct Criteria {
  std::optional<results::Baseline> baseline;
  std::vector<Requirement> requirements;
  std::optional<results::PrecisionGoal> precision;
  std::optional<results::GateRules> gate;  ///< on the baseline
};

/// Writes the questions alone into `results`, so that a file that is saved midway has them.
void record(results::Results& results, const Criteria& criteria);

/// Works out all that follows from the runs: findings, comparisons, and the answers to `criteria`
/// and to those that were recorded. Results that were assessed before keep their findings, and the
/// answers to what is not asked again. Throws `UsageError` for a recorded requirement that is
/// wrong.
void assess(results::Results& results, const Criteria& criteria = {});

}  // namespace pgconc::analysis
