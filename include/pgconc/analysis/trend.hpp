#pragma once

#include "pgconc/analysis/differences.hpp"

namespace pgconc::analysis {

struct SavedResults {
  std::string name;  ///< of the file
  results::Results results;
};

/// From one file to the next in which a cell has throughput. Indexes are into `Trend::files`.
struct TrendStep {
  std::size_t from = 0;
  std::size_t to = 0;
  results::Change change;  ///< always has a ratio
};

/// Halving and doubling are of one size, and a clear step outranks any that may be noise.
bool outranks(const TrendStep& step, const std::optional<TrendStep>& other);

/// One set of conditions through the files.
struct History {
  const Cell* latest = nullptr;
  Cells cells;  ///< one for each file; null where it lacks the cell
  std::optional<TrendStep> largest_step;
};

/// Points into the files, which must outlive it.
struct Trend {
  std::vector<const SavedResults*> files;  ///< the oldest first
  std::vector<History> histories;
  std::optional<std::size_t> largest;   ///< the history with the largest step of all
  std::vector<Difference> differences;  ///< between the two files of that step
  results::Observation observed;        ///< the waits of every cell and watch, added up
};

/// All steps are judged together. Throws `UsageError` for a file without a date.
Trend trend_of(const std::vector<SavedResults>& files);

}  // namespace pgconc::analysis
