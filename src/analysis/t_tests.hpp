#pragma once

#include <map>

#include "pgconc/results/assessment.hpp"

/// The arithmetic of a comparison. docs/method.md gives the method and its error rates.
namespace pgconc::analysis {

/// The logarithm of a figure in each run of one cell.
struct LogSample {
  const void* owner = nullptr;
  std::vector<double> logs;  ///< all finite
  /// The round of each value, or empty. Samples with equal lists were interleaved.
  std::vector<std::int64_t> rounds;
  /// The least uncertainty of one value, since runs that agree exactly are not free of noise.
  double resolution = 1e-9;
  /// Runs that go on until they agree look steadier than they are.
  bool stops_when_precise = false;

  double mean() const;
};

/// Changes that are tested together. One alone gets Welch's t, or the paired t if its rounds
/// clearly drifted. Several share what they know of drift and noise.
class ChangeTests {
 public:
  /// Gives `change` its ratio. It gets a test if it `may_be_tested`, and both sides have two
  /// values.
  void add(results::Change& change, const LogSample& reference, const LogSample& subject,
           bool may_be_tested = true);

  /// Gives each tested change its interval and its p. Those that are not broken get verdicts by
  /// Holm's method, so that the chance of any false alarm among them is at most `rate`.
  void give_verdicts(double rate) const;

 private:
  struct Tested {
    results::Change* change;
    const LogSample* reference;
    const LogSample* subject;
  };

  /// One for each owner, however many pairs it is in, or its drift would count several times.
  std::map<const void*, LogSample> samples_;
  std::vector<Tested> tested_;
};

}  // namespace pgconc::analysis
