#pragma once

#include <string>
#include <vector>

namespace pgconc::report {

struct Tick {
  double value = 0;
  std::string label;
};

/// The range of one axis of a picture.
struct Scale {
  double low = 0;
  double high = 1;
  bool log = false;

  /// Widens a range to round numbers. A linear one takes in zero, so that lengths compare.
  static Scale around(double low, double high, bool log);

  /// Whether `value` has a place on such a scale at all.
  bool admits(double value) const;

  /// From 0 at `low` to 1 at `high`; values beyond them stop there.
  double fraction(double value) const;

  /// A handful of round values within the range.
  std::vector<Tick> ticks() const;
};

}  // namespace pgconc::report
