#pragma once

#include <optional>
#include <vector>

namespace pgconc::analysis {

/// One side of a comparison: the logarithm of a figure in each run, and the least uncertainty of
/// one such value, since runs that agree exactly are not free of noise.
struct LogSample {
  std::vector<double> logs;
  double resolution = 1e-9;

  double mean() const;
};

/// Welch's t on the difference of two means. On the scale of logarithms that is a ratio.
struct WelchTest {
  double difference = 0;
  double standard_error = 0;
  double degrees_of_freedom = 0;

  /// Two-sided.
  double p() const;
  /// How far from zero the difference must be to count at a two-sided `level`.
  double margin(double level) const;
};

/// Of `subject` less `reference`. Nothing unless each has two values, and all are finite.
std::optional<WelchTest> welch_test(const LogSample& reference, const LogSample& subject);

}  // namespace pgconc::analysis
