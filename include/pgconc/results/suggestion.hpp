#pragma once

#include "pgconc/results/results.hpp"

namespace pgconc::results {

/// How to run a cell again, so as to test a remedy.
struct Suggestion {
  struct Search {
    std::string setting;
    std::int64_t low = 0;
    std::int64_t high = 0;
  };

  /// Lists by axis. An empty one leaves the axis to its default.
  std::map<std::string, std::vector<plan::Value>> conditions;
  std::optional<Duration> duration;
  std::optional<std::size_t> repetitions;
  std::optional<Search> search;
};

/// The command, quoted for a shell. Empty if nothing is suggested, or if the cell's task cannot be
/// named on a command line.
std::string command_line(const Results& results, const Cell& cell, const Suggestion& suggestion);

}  // namespace pgconc::results
