#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "pgconc/results/assessment.hpp"

/// The arithmetic of a comparison. docs/method.md gives the method and its error rates.
namespace pgconc::analysis {

/// The logarithm of a figure in each run of one cell.
struct LogSample {
  std::vector<double> logs;  ///< all finite
  /// The round of each value, or empty. Samples with equal lists were interleaved.
  std::vector<std::int64_t> rounds;
  /// The least uncertainty of one value, since runs that agree exactly are not free of noise.
  double resolution = 1e-9;
  /// Runs that go on until they agree look steadier than they are.
  bool stops_when_precise = false;

  double mean() const;
};

/// Of the difference of two means. On the scale of logarithms that is a ratio.
struct TTest {
  double difference = 0;
  double standard_error = 0;
  double degrees_of_freedom = 0;

  /// Two-sided.
  double p() const;
  /// How far from zero the difference must be to count at a two-sided `level`.
  double margin(double level) const;
};

/// A reference and a subject, as indexes of samples that have two values or more.
using SamplePair = std::pair<std::size_t, std::size_t>;

/// One test for each pair, of the subject less the reference. A pair alone gets Welch's t, or the
/// paired t if its rounds clearly drifted. Several share what they know of drift and noise.
std::vector<TTest> t_tests(const std::vector<LogSample>& samples,
                           const std::vector<SamplePair>& pairs);

struct TestedChange : TTest {
  /// Gives the change its interval and its p.
  TestedChange(const TTest& test, results::Change& tested);

  results::Change* change;
};

/// By Holm's method, so that the chance of any false alarm among them is at most `rate`.
void give_verdicts(std::vector<TestedChange> tests, double rate);

}  // namespace pgconc::analysis
