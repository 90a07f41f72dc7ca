#pragma once

#include "pgconc/analysis/assess.hpp"
#include "pgconc/bench/bench.hpp"
#include "request.hpp"

/// What results are judged by, and the searches that follow from that. All throw `UsageError`.
namespace pgconc::cli {

/// `results` need not have run, so a mistake costs no time.
analysis::Criteria read_criteria(const OptionValues& settings, const results::Results& results);

/// Nothing unless a --fail-on option is given.
std::optional<results::GateRules> read_gate(const OptionValues& settings);

/// `--tune`, within `--require`.
std::optional<bench::Tune> read_tune(const OptionValues& settings);

/// As `--precision` and `--tune` ask. It may raise the repetitions.
std::unique_ptr<bench::Strategy> choose_strategy(const OptionValues& settings,
                                                 bench::Options& options);

/// Whether --require has a limit on them, so that every run must look for them.
bool requires_stalls(const OptionValues& settings);

}  // namespace pgconc::cli
