#pragma once

#include "../commands/commands.hpp"
#include "pgconc/analysis/assess.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::cli {

/// `results` need not have run, so a mistake costs no time. Throws `UsageError`.
analysis::Criteria read_criteria(const Settings& settings, const results::Results& results);

/// Of assessed results. Says so on standard error if the gate or a requirement failed, since the
/// report may have gone to a file.
Exit exit_for(const analysis::Criteria& criteria, const results::Results& results);

/// Throws `UsageError`.
std::vector<analysis::Requirement> read_requirements(const Settings& settings);

/// As `--precision` and `--tune` ask. It may raise the repetitions. Throws `UsageError`.
std::unique_ptr<bench::Strategy> choose_strategy(const Settings& settings, bench::Options& options);

}  // namespace pgconc::cli
