#pragma once

#include <optional>
#include <vector>

namespace pgconc::results {

struct Interval {
  double low = 0;
  double high = 0;
};

/// A mean and its uncertainty, which one sample leaves unknown.
struct Estimate {
  double mean = 0;
  std::optional<double> stddev;  ///< of the sample, with n - 1
  std::optional<Interval> ci95;  ///< of the mean, by Student's t

  /// Half of the interval's width.
  std::optional<double> margin() const;
};

/// Nothing for no samples. The interval leaves out `tail` on each side.
std::optional<Estimate> estimate(const std::vector<double>& samples, double tail = 0.025);

/// The value that Student's t exceeds with probability `tail`.
double t_critical(double degrees_of_freedom, double tail);

/// The probability that Student's t is at least as far from zero as `t`.
double t_two_sided_p(double degrees_of_freedom, double t);

}  // namespace pgconc::results
