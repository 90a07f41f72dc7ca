#pragma once

#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {

/// The chance that a whole comparison calls any unchanged cell faster or slower.
inline constexpr double false_alarm_rate = 0.05;

/// Two cells that outlive the pair.
struct Pair {
  const Cell* reference = nullptr;
  const Cell* subject = nullptr;
};

/// Rounds are numbered within a job, so only cells of one file can be paired by them.
enum class Pairing { none, by_round };

/// For each, a ratio above 1 is faster. Where neither cell commits, and both roll back as intended,
/// `rollbacks` stands in for `throughput`.
enum class Judged { throughput, rollbacks, p99, median };

/// One change for each pair: every comparison that pgconc makes comes from here. The pairs share
/// what their runs say of noise and drift, and are judged together, by Holm's method, so that more
/// of them do not mean more false alarms. Remarks speak of a reference as `reference_name`, as in
/// "the old cell".
std::vector<results::Change> judge(const std::vector<Pair>& pairs,
                                   const std::string& reference_name,
                                   Pairing pairing = Pairing::none,
                                   Judged figure = Judged::throughput);

/// Whether --rate or --pacing sets the throughput of a cell that keeps up, so that latency decides.
bool has_set_pace(const Cell& cell);

/// Whether the cell finished, and committed something in each of its runs.
bool has_throughput(const Cell& cell);

/// Faster or slower.
bool is_clear(const results::Change& change);

/// How a cell that did not finish ended, as in "failed: connection lost". Empty for any other.
std::string unfinished(const Cell& cell);

/// "failed its check 'name'" or "found no rows in pay.sql", so that its speed means nothing.
/// Otherwise empty.
std::string unsound(const Cell& cell);

}  // namespace pgconc::analysis
