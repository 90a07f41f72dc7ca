#include "t_tests.hpp"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numeric>

#include "pgconc/base/collect.hpp"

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

/// Of the difference of two means. On the scale of logarithms that is a ratio.
struct TTest {
  results::Change* change;
  double difference = 0;
  double freedom = 0;
  /// The noise of the pair's runs, by which pairs with different numbers of runs compare. It has
  /// the freedom that it would have if both sides were equally noisy.
  Variance noise;
  double scale = 0;  ///< from that to the variance of the difference
  double standard_error = 0;

  /// How far from zero the difference must be to count at a two-sided `level`.
  double margin(double level) const {
    return results::t_critical(freedom, level / 2) * standard_error;
  }
};

/// The noise that is typical of the pairs, and the weight that it deserves: Smyth's (2004) fit to
/// the logarithms of their variances. The more those differ beyond chance, the less the weight.
Variance shared_noise(const std::vector<TTest>& pairs) {
  const auto count = static_cast<double>(pairs.size());
  if (count < 2) return {};
  std::vector<double> logs;
  double by_chance = 0;
  double freedom = 0;
  for (const TTest& pair : pairs) {
    const double half = pair.noise.freedom / 2;
    logs.push_back(std::log(pair.noise.value) - boost::math::digamma(half) + std::log(half));
    by_chance += boost::math::trigamma(half) / count;
    freedom += pair.noise.freedom / count;
  }
  const LogSample sample{nullptr, logs};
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

void ChangeTests::add(results::Change& change, const LogSample& reference, const LogSample& subject,
                      bool may_be_tested) {
  const auto kept = [&](const LogSample& sample) {
    return &samples_.emplace(sample.owner, sample).first->second;
  };
  const Tested pair{&change, kept(reference), kept(subject)};
  change.ratio = std::exp(subject.mean() - reference.mean());
  if (may_be_tested && reference.logs.size() > 1 && subject.logs.size() > 1)
    tested_.push_back(pair);
}

void ChangeTests::give_verdicts(double rate) const {
  using results::Verdict;
  std::map<std::vector<std::int64_t>, Interleaving> by_rounds;
  for (const auto& [owner, sample] : samples_) {
    if (sample.rounds.size() > 1) by_rounds[sample.rounds].samples.push_back(&sample);
  }
  for (auto& entry : by_rounds) entry.second.find_drift();

  const Interleaving apart;
  std::vector<TTest> tests;
  for (const auto& [change, reference, subject] : tested_) {
    // Drift cancels out of the difference only if both sides had the same.
    const bool together = !reference->rounds.empty() && reference->rounds == subject->rounds;
    const Interleaving& among = together ? by_rounds.at(reference->rounds) : apart;
    const Variance a = variance_of_mean(*reference, among);
    const Variance b = variance_of_mean(*subject, among);
    const double sum = a.value + b.value;
    const double satterthwaite =
        1 / (std::pow(a.value / sum, 2) / a.freedom + std::pow(b.value / sum, 2) / b.freedom);
    const double scale = 1 / size_of(*reference) + 1 / size_of(*subject);
    const Variance noise{sum / scale, a.freedom + b.freedom};
    tests.push_back({change, subject->mean() - reference->mean(), satterthwaite, noise, scale});
  }

  const Variance shared = shared_noise(tests);
  for (TTest& test : tests) {
    const double moderated = (test.noise.value * test.freedom + shared.value * shared.freedom) /
                             (test.freedom + shared.freedom);
    // Never below its own: a pair that looks noisy may well be.
    test.standard_error = std::sqrt(std::max(test.noise.value, moderated) * test.scale);
    test.freedom += shared.freedom;
    const double half = test.margin(0.05);
    test.change->ci95 = {std::exp(test.difference - half), std::exp(test.difference + half)};
    test.change->p = results::t_two_sided_p(test.freedom, test.difference / test.standard_error);
  }

  // The strongest evidence meets the strictest level, and each clear change eases it for the rest.
  erase_if(tests, [](const TTest& test) { return test.change->verdict == Verdict::broken; });
  sort_by(tests, [](const TTest& test) { return test.change->p; });
  std::size_t undecided = tests.size();
  for (const TTest& test : tests) {
    results::Change& change = *test.change;
    const double level = rate / static_cast<double>(undecided);
    change.detectable = 1 - std::exp(-test.margin(level));
    const bool is_clear = change.p <= level;
    change.verdict = !is_clear          ? Verdict::no_clear_change
                     : change.ratio > 1 ? Verdict::faster
                                        : Verdict::slower;
    if (is_clear) --undecided;
  }
}

}  // namespace pgconc::analysis
