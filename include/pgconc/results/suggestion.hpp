#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::results {

/// How to run a cell again, so as to test a remedy. It has a baseline, a precision or a search,
/// since each of those ends in a verdict.
struct Suggestion {
  struct Search {
    std::string setting;
    std::int64_t low = 0;
    std::int64_t high = 0;
  };

  std::optional<Baseline> baseline;     ///< the cell as it ran
  std::vector<plan::AxisValue> values;  ///< of the baseline's axis, its own among them
  std::optional<Duration> duration;
  std::optional<int> precision_percent;
  std::optional<Search> search;
};

/// The command, quoted for a shell. Empty if nothing is suggested, or if the cell's task cannot be
/// named on a command line.
std::string command_line(const Results& results, const Cell& cell, const Suggestion& suggestion);

}  // namespace pgconc::results
