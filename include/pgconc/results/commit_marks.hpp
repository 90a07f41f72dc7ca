#pragma once

#include <cstdint>
#include <vector>

namespace pgconc::results {

/// A time with no commit. Times count from the end of the warm-up.
struct Pause {
  double start_ms = 0;
  double end_ms = 0;
};

/// A stretch of a run in 1,024 ticks, with a mark on each tick that had a commit. The marks of
/// several threads add up to those of the whole load, as their own pauses would not.
struct CommitMarks {
  /// Clears the marks, for another stretch.
  void cover(double from_ms, double length_ms);
  /// `time_ms` is within the stretch.
  void mark(double time_ms);
  /// Those between its marks. Each may lack up to a tick at either end.
  std::vector<Pause> pauses() const;

  double start_ms = 0;
  double tick_ms = 0;
  std::vector<std::uint64_t> words;  ///< a bit for each tick; none until the first mark
};

/// The marks of two different stretches add up to marks that show no pause.
void add(CommitMarks& total, const CommitMarks& share);

}  // namespace pgconc::results
