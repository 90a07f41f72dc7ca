#pragma once

#include <string>
#include <vector>

#include "pgconc/results/results.hpp"

namespace pgconc::analysis {

/// The chance that a whole comparison calls any unchanged cell faster or slower.
inline constexpr double false_alarm_rate = 0.05;

/// Two cells that outlive the pair.
struct Pair {
  const results::Cell* reference = nullptr;
  const results::Cell* subject = nullptr;
};

/// One change for each pair, by Welch's t on log throughput. The pairs are judged together, by
/// Holm's method, so that more of them do not mean more false alarms. Remarks speak of a
/// reference as `reference_name`, as in "the old cell".
std::vector<results::Change> judge(const std::vector<Pair>& pairs,
                                   const std::string& reference_name);

/// Whether the cell finished, and committed something in each of its runs.
bool has_throughput(const results::Cell& cell);

/// Faster or slower.
bool is_clear(const results::Change& change);

/// How a cell that did not finish ended, as in "failed: connection lost". Empty for any other.
std::string unfinished(const results::Cell& cell);

/// "failed its check 'name'", or empty.
std::string failed_check(const results::Cell& cell);

}  // namespace pgconc::analysis
