#pragma once

#include "../commands/commands.hpp"
#include "pgconc/analysis/requirements.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::cli {

/// What `--baseline`, `--require` and `--precision` ask of results.
class Criteria {
 public:
  /// `results` need not have run, so a mistake costs no time. Throws `UsageError`.
  Criteria(const Settings& settings, const results::Results& results);

  /// Those that `record` left in `results`. Throws `UsageError`.
  explicit Criteria(const results::Results& results);

  /// Writes the questions alone into `results`, so that a file that is saved midway has them.
  void record(results::Results& results) const;

  /// Writes the answers into `results`. Answers to what is not asked now stay as they are.
  void apply(results::Results& results) const;

  /// Of results that have been through `apply`. Says so on standard error if requirements were
  /// missed, since the report may have gone to a file.
  Exit verdict(const results::Results& results) const;

 private:
  std::optional<results::Baseline> baseline_;
  std::vector<analysis::Requirement> requirements_;
  std::optional<results::PrecisionGoal> precision_;
};

/// Works out all that follows from the runs: the answers to `criteria`, and the findings.
void assess(results::Results& results, const Criteria& criteria);

/// Throws `UsageError`.
std::vector<analysis::Requirement> read_requirements(const Settings& settings);

/// Makes a job run until it is as precise as `--precision` asks. Throws `UsageError`.
void pursue_precision(const Settings& settings, bench::Options& options);

}  // namespace pgconc::cli
