#include "pgconc/analysis/welch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pgconc/results/statistics.hpp"

namespace pgconc::analysis {
namespace {

double count_of(const LogSample& sample) {
  return static_cast<double>(sample.logs.size());
}

double variance_of_mean(const LogSample& sample) {
  const double mean = sample.mean();
  double squares = 0;
  for (const double value : sample.logs) squares += std::pow(value - mean, 2);
  return std::max(squares / (count_of(sample) - 1), std::pow(sample.resolution, 2)) /
         count_of(sample);
}

}  // namespace

double LogSample::mean() const {
  return std::accumulate(logs.begin(), logs.end(), 0.0) / count_of(*this);
}

double WelchTest::p() const {
  return results::t_two_sided_p(degrees_of_freedom, difference / standard_error);
}

double WelchTest::margin(double level) const {
  return results::t_critical(degrees_of_freedom, level / 2) * standard_error;
}

std::optional<WelchTest> welch_test(const LogSample& reference, const LogSample& subject) {
  if (reference.logs.size() < 2 || subject.logs.size() < 2) return std::nullopt;
  const double difference = subject.mean() - reference.mean();
  if (!std::isfinite(difference)) return std::nullopt;
  const double variance = variance_of_mean(reference) + variance_of_mean(subject);
  const auto weight = [&](const LogSample& sample) {
    return std::pow(variance_of_mean(sample) / variance, 2) / (count_of(sample) - 1);
  };
  return WelchTest{difference, std::sqrt(variance), 1 / (weight(reference) + weight(subject))};
}

}  // namespace pgconc::analysis
