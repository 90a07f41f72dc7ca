#include "pgconc/results/failures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pgconc::results {
namespace {

double share_of(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

struct Outcomes {
  std::int64_t failed = 0;
  std::int64_t ended = 0;
};

Outcomes outcomes_of(const Cell& cell) {
  Outcomes outcomes;
  for (const Run& run : cell.runs) {
    Counters measured = run.drain;
    measured += run;
    outcomes.failed +=
        std::max<std::int64_t>(measured.failed + measured.unknown - run.cancelled, 0);
    outcomes.ended += measured.ended();
  }
  return outcomes;
}

}  // namespace

double failed_share(const Cell& cell) {
  const Outcomes outcomes = outcomes_of(cell);
  return share_of(outcomes.failed, outcomes.ended);
}

bool fails_more(const Cell& cell, const Cell& other) {
  const Outcomes ours = outcomes_of(cell);
  const Outcomes theirs = outcomes_of(other);
  if (ours.failed == 0 || theirs.ended == 0) return false;
  const double more = share_of(ours.failed, ours.ended);
  const double less = share_of(theirs.failed, theirs.ended);
  const double both = share_of(ours.failed + theirs.failed, ours.ended + theirs.ended);
  const double by_chance =
      std::sqrt(both * (1 - both) * (share_of(1, ours.ended) + share_of(1, theirs.ended)));
  // The share of conflicts varies between runs by more than chance, so the odds must differ too.
  return more - less > std::max(0.001, 3 * by_chance) &&
         more * (1 - less) > 1.5 * less * (1 - more);
}

std::string failure_words(const Cell& cell) {
  const double share = failed_share(cell);
  return fmt::format("failed {:.{}f}% of its transactions", 100 * share,
                     share < 0.1 || share > 0.99 ? 1 : 0);
}

}  // namespace pgconc::results
