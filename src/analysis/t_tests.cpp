#include "t_tests.hpp"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "pgconc/results/statistics.hpp"

namespace pgconc::analysis {
namespace {

/// Pairing costs two cells half of their degrees of freedom, so it waits for evidence of drift.
/// At 5%, choosing the test by the data would raise their false alarms above 5%.
constexpr double drift_level = 0.01;

/// With more, a noisy cell among quiet ones raises too many false alarms.
constexpr double most_shared_freedom = 4;

/// By simulation, it keeps the false alarms of such runs at 5%.
constexpr double allowance_for_stopping = 1.3;

/// An estimate of a variance.
struct Variance {
  double value = 0;
  double freedom = 0;
};

double size_of(const LogSample& sample) {
  return static_cast<double>(sample.logs.size());
}

/// Of the sample's values about its mean, less `drift`, which is empty or has one for each.
double squares_of(const LogSample& sample, const std::vector<double>& drift) {
  const double mean = sample.mean();
  double squares = 0;
  for (std::size_t i = 0; i < sample.logs.size(); ++i) {
    squares += std::pow(sample.logs[i] - mean - (drift.empty() ? 0 : drift[i]), 2);
  }
  return squares;
}

/// Samples that ran in the same rounds.
struct Interleaving {
  std::vector<const LogSample*> samples;
  std::vector<double> drift;  ///< what each round added to all of them; empty unless it is clear

  /// By the F test for the blocks of a randomized block design.
  void find_drift() {
    const auto count = static_cast<double>(samples.size());
    if (count < 2) return;
    drift.assign(samples.front()->logs.size(), 0);
    for (const LogSample* sample : samples) {
      const double mean = sample->mean();
      for (std::size_t i = 0; i < drift.size(); ++i) drift[i] += (sample->logs[i] - mean) / count;
    }
    double residual = 0;
    for (const LogSample* sample : samples) residual += squares_of(*sample, drift);
    const double common = count * std::inner_product(drift.begin(), drift.end(), drift.begin(), 0.);
    const double freedom = size_of(*samples.front()) - 1;
    const boost::math::fisher_f f(freedom, freedom * (count - 1));
    if (common <= quantile(complement(f, drift_level)) * residual / (count - 1)) drift.clear();
  }
};

/// Estimating the drift uses up one sample's degrees of freedom, of which each bears its share.
Variance variance_of_mean(const LogSample& sample, const Interleaving& among) {
  const double kept = among.drift.empty() ? 1 : 1 - 1 / static_cast<double>(among.samples.size());
  const double freedom = kept * (size_of(sample) - 1);
  const double variance = squares_of(sample, among.drift) / freedom *
                          (sample.stops_when_precise ? allowance_for_stopping : 1);
  return {std::max(variance, std::pow(sample.resolution, 2)) / size_of(sample), freedom};
}

/// The noise of one pair's runs, by which pairs with different numbers of runs compare.
struct PairNoise {
  Variance variance;  ///< with the freedom that it has if both sides are equally noisy
  double scale = 0;   ///< from that to the variance of the difference
};

/// The noise that is typical of the pairs, and the weight that it deserves: Smyth's (2004) fit to
/// the logarithms of their variances. The more those differ beyond chance, the less the weight.
Variance shared_noise(const std::vector<PairNoise>& pairs) {
  const auto count = static_cast<double>(pairs.size());
  if (count < 2) return {};
  std::vector<double> logs;
  double by_chance = 0;
  double freedom = 0;
  for (const PairNoise& pair : pairs) {
    const double half = pair.variance.freedom / 2;
    logs.push_back(std::log(pair.variance.value) - boost::math::digamma(half) + std::log(half));
    by_chance += boost::math::trigamma(half) / count;
    freedom += pair.variance.freedom / count;
  }
  const LogSample sample{logs};
  const double excess = squares_of(sample, {}) / (count - 1) - by_chance;
  const auto misfit = [&](double weight) { return boost::math::trigamma(weight / 2) - excess; };
  // A few other pairs say too little to be given the whole weight.
  double weight = std::min(most_shared_freedom, (count - 1) * freedom / 4);
  if (misfit(weight) < 0) {
    const boost::math::tools::eps_tolerance<double> tolerance(30);
    weight = boost::math::tools::bisect(misfit, 1e-6, weight, tolerance).first;
  }
  return {std::exp(sample.mean()), weight};
}

}  // namespace

double LogSample::mean() const {
  return std::accumulate(logs.begin(), logs.end(), 0.0) / size_of(*this);
}

double TTest::p() const {
  return results::t_two_sided_p(degrees_of_freedom, difference / standard_error);
}

double TTest::margin(double level) const {
  return results::t_critical(degrees_of_freedom, level / 2) * standard_error;
}

std::vector<TTest> t_tests(const std::vector<LogSample>& samples,
                           const std::vector<SamplePair>& pairs) {
  std::map<std::vector<std::int64_t>, Interleaving> by_rounds;
  for (const LogSample& sample : samples) {
    if (sample.rounds.size() > 1) by_rounds[sample.rounds].samples.push_back(&sample);
  }
  for (auto& entry : by_rounds) entry.second.find_drift();

  const Interleaving apart;
  std::vector<TTest> tests;
  std::vector<PairNoise> noises;
  for (const auto& [first, second] : pairs) {
    const LogSample& reference = samples[first];
    const LogSample& subject = samples[second];
    // Drift cancels out of the difference only if both sides had the same.
    const bool together = !reference.rounds.empty() && reference.rounds == subject.rounds;
    const Interleaving& among = together ? by_rounds.at(reference.rounds) : apart;
    const Variance a = variance_of_mean(reference, among);
    const Variance b = variance_of_mean(subject, among);
    const double sum = a.value + b.value;
    const double satterthwaite =
        1 / (std::pow(a.value / sum, 2) / a.freedom + std::pow(b.value / sum, 2) / b.freedom);
    tests.push_back({subject.mean() - reference.mean(), std::sqrt(sum), satterthwaite});
    const double scale = 1 / size_of(reference) + 1 / size_of(subject);
    noises.push_back({{sum / scale, a.freedom + b.freedom}, scale});
  }

  const Variance shared = shared_noise(noises);
  for (std::size_t i = 0; i < tests.size(); ++i) {
    TTest& test = tests[i];
    const double own = noises[i].variance.value;
    const double moderated = (own * test.degrees_of_freedom + shared.value * shared.freedom) /
                             (test.degrees_of_freedom + shared.freedom);
    // Never below its own: a pair that looks noisy may well be.
    test.standard_error = std::sqrt(std::max(own, moderated) * noises[i].scale);
    test.degrees_of_freedom += shared.freedom;
  }
  return tests;
}

TestedChange::TestedChange(const TTest& test, results::Change& tested)
    : TTest(test), change(&tested) {
  const double half = margin(0.05);
  tested.ci95 = results::Interval{std::exp(difference - half), std::exp(difference + half)};
  tested.p = p();
}

/// The strongest evidence meets the strictest level, and each clear change eases the level for the
/// rest.
void give_verdicts(std::vector<TestedChange> tests, double rate) {
  using results::Verdict;
  sort_by(tests, [](const TestedChange& each) { return each.change->p; });
  std::size_t undecided = tests.size();
  for (const TestedChange& test : tests) {
    results::Change& change = *test.change;
    const double level = rate / static_cast<double>(undecided);
    change.detectable = 1 - std::exp(-test.margin(level));
    if (change.p <= level) {
      change.verdict = change.ratio > 1 ? Verdict::faster : Verdict::slower;
      --undecided;
    } else {
      change.verdict = Verdict::no_clear_change;
    }
  }
}

}  // namespace pgconc::analysis
