#include "pgconc/results/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace pgconc::results {

std::optional<double> Estimate::margin() const {
  if (!ci95) return std::nullopt;
  return (ci95->high - ci95->low) / 2;
}

std::optional<Estimate> estimate(const std::vector<double>& samples, double tail) {
  if (samples.empty()) return std::nullopt;
  const auto count = static_cast<double>(samples.size());
  Estimate result;
  result.mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  if (samples.size() == 1) return result;
  double squares = 0;
  for (const double sample : samples) squares += (sample - result.mean) * (sample - result.mean);
  result.stddev = std::sqrt(squares / (count - 1));
  const double margin = t_critical(count - 1, tail) * *result.stddev / std::sqrt(count);
  result.ci95 = Interval{result.mean - margin, result.mean + margin};
  return result;
}

double t_critical(double degrees_of_freedom, double tail) {
  return quantile(complement(boost::math::students_t(degrees_of_freedom), tail));
}

double t_two_sided_p(double degrees_of_freedom, double t) {
  return 2 * cdf(complement(boost::math::students_t(degrees_of_freedom), std::abs(t)));
}

}  // namespace pgconc::results
