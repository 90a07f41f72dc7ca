#pragma once

#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {

/// One rank over all the runs of a cell.
struct RankLoad {
  results::Rank total;  ///< its commits, CPU time and ticks are sums, the sampler's CPU left out
  double load = 0;      ///< the share of its threads' cores that it kept busy
  /// The share of its machine's cores that all the ranks there kept busy. Zero in runs too short
  /// for the system's ticks to tell.
  double host_load = 0;

  double heaviest() const { return std::max(load, host_load); }
};

/// In the order of the ranks; none for a cell that ran without a launcher.
std::vector<RankLoad> rank_loads(const Cell& cell);

/// The one that came nearest to its limit.
std::optional<RankLoad> busiest_rank(const Cell& cell);

}  // namespace pgconc::analysis
