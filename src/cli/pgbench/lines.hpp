#pragma once

#include "tally.hpp"
#include "translation.hpp"

/// The lines of pgbench 18 that programs parse, and which are therefore not pgconc's to word.
namespace pgconc::cli::pgbench {

/// What decides which lines there are.
struct RunDescription {
  const PgbenchPlan& benchmark;
  const plan::PlannedCell& cell;
  const workloads::pgbench::Layout& layout;
  bool names_failures = false;
};

std::string summary(const RunDescription& run, const Tally& tally, Duration length,
                    const results::Measurement& measurement);

/// For the `length` of time in which the totals went from `before` to `now`.
std::string progress_line(const RunDescription& run, const std::string& time,
                          const bench::TransactionTotals& before,
                          const bench::TransactionTotals& now, Duration length);

std::string setback_line(const engine::Setback& setback);

}  // namespace pgconc::cli::pgbench
