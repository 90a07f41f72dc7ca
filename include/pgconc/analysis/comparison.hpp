#pragma once

#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/differences.hpp"
#include "pgconc/analysis/parts.hpp"

namespace pgconc::analysis {

struct Match : Pair {
  results::Change change;   ///< by throughput
  results::Change latency;  ///< by p99
  std::vector<PartMatch> parts;

  /// With a set pace, throughput cannot move until the server falls behind.
  bool has_set_pace() const;
};

/// Points into the `Results` of both sides, which must outlive it.
struct Comparison {
  const results::Results* before = nullptr;
  const results::Results* after = nullptr;
  std::vector<Match> matches;  ///< in the order of `after`
  Cells only_before;
  Cells only_after;
  std::vector<Difference> differences;
};

/// Matches the cells that ran under the same conditions. A cell skipped on both sides is left out.
Comparison compare(const results::Results& before, const results::Results& after);

/// The baseline's cells are the old side, and all others the new one.
Comparison compare_with_baseline(const results::Results& results,
                                 const results::Baseline& baseline);

}  // namespace pgconc::analysis
