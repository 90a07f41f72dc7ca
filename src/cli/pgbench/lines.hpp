#pragma once

#include "tally.hpp"
#include "translation.hpp"

/// The lines of pgbench 18 that programs parse, and which are therefore not pgconc's to word.
namespace pgconc::cli::pgbench {

std::string summary(const PgbenchPlan& run, const plan::PlannedCell& cell, const Tally& tally,
                    Duration length, const results::Measurement& measurement);

/// For the `length` of time in which the totals went from `before` to `now`.
std::string progress_line(const PgbenchPlan& run, const plan::PlannedCell& cell,
                          const std::string& time, const bench::TransactionTotals& before,
                          const bench::TransactionTotals& now, Duration length);

std::string setback_line(const engine::Setback& setback);

}  // namespace pgconc::cli::pgbench
