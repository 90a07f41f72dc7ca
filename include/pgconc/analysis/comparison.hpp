#pragma once

#include <vector>

#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/differences.hpp"

namespace pgconc::analysis {

struct Match : Pair {
  results::Change change;
};

/// Points into the two `Results`, which must outlive it.
struct Comparison {
  const results::Results* before = nullptr;
  const results::Results* after = nullptr;
  std::vector<Match> matches;  ///< in the order of `after`
  std::vector<const results::Cell*> only_before;
  std::vector<const results::Cell*> only_after;
  std::vector<Difference> differences;
};

/// Matches the cells that ran under the same conditions. A cell skipped on both sides is left out.
Comparison compare(const results::Results& before, const results::Results& after);

/// The answer to "did anything get slower by `threshold` or more?". Lists hold the new cells.
struct Gate {
  enum class Outcome { passed, failed, undecided };

  double threshold = 0;
  Outcome outcome = Outcome::undecided;
  std::vector<const results::Cell*> regressed;  ///< clearly slower, and by the threshold or more
  std::vector<const results::Cell*> broken;
  std::vector<const results::Cell*> unjudged;  ///< any of these leaves the gate undecided
  std::vector<const results::Cell*> noisy;     ///< could hide a regression of the threshold's size
  std::size_t judged = 0;                      ///< cells with a verdict on speed
};

/// Passes only if something was judged, nothing regressed or broke, and no cell is unjudged.
/// A cell whose old side has no throughput cannot have regressed, and holds nothing up.
Gate check_regressions(const Comparison& comparison, double threshold);

}  // namespace pgconc::analysis
