#include "pgconc/plan/capacity_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pgconc::plan {
namespace {

constexpr int steps = 2000;
/// Of the belief, at first, that the limit lies beyond either end.
constexpr double beyond = 0.08;
/// A busy machine makes a good load miss more often than luck makes a bad one pass.
constexpr double false_miss = 0.04;
constexpr double false_pass = 0.005;
/// Within about this ratio of the limit, a probe may go either way.
constexpr double blur = 0.02;
constexpr double enough = 1.03;
/// After so many confirmations that missed, the next is at most this share of the last.
constexpr double retreats[CapacitySearch::most_confirmations] = {1, 0.95, 0.85, 0.7, 0.5, 0};

}  // namespace

CapacitySearch::CapacitySearch(double low, double high, bool is_whole)
    : low_(low), high_(high), is_whole_(is_whole), limits_{low / 2}, beliefs_{beyond} {
  for (int i = 0; i < steps; ++i) {
    limits_.push_back(low * std::pow(high / low, (i + 0.5) / steps));
    beliefs_.push_back((1 - 2 * beyond) / steps);
  }
  limits_.push_back(2 * high);
  beliefs_.push_back(beyond);
}

double CapacitySearch::rounded(double load) const {
  const double unit = std::pow(10, std::floor(std::log10(load)) - 2);
  const double digits = unit >= 1 ? std::round(load / unit) * unit
                                  : std::round(load * std::round(1 / unit)) / std::round(1 / unit);
  return std::clamp(is_whole_ ? std::round(digits) : digits, low_, high_);
}

double CapacitySearch::quantile(double share) const {
  double left = share * std::accumulate(beliefs_.begin(), beliefs_.end(), 0.0);
  std::size_t i = 0;
  while (i + 1 < limits_.size() && (left -= beliefs_[i]) > 0) ++i;
  return limits_[i];
}

void CapacitySearch::weigh(double load, bool passed) {
  for (std::size_t i = 0; i < limits_.size(); ++i) {
    // Of whole loads, the limit between two is the lower of them.
    const double limit = is_whole_ ? std::floor(limits_[i]) + 0.5 : limits_[i];
    const double within = 1 / (1 + std::pow(load / limit, 1 / blur));
    const double passes = false_pass + (1 - false_miss - false_pass) * within;
    beliefs_[i] *= passed ? passes : 1 - passes;
  }
}

std::optional<double> CapacitySearch::next_probe() const {
  const double least = quantile(0.05);
  const double most = quantile(0.95);
  const bool is_known =
      most < least * enough || (is_whole_ && std::floor(least) == std::floor(most));
  if (probes_ == most_probes || (is_known && probes_ > 0)) return std::nullopt;
  return rounded(quantile(0.5));
}

void CapacitySearch::report_probe(double load, bool passed, std::optional<double> ceiling) {
  ++probes_;
  weigh(load, passed);
  if (passed) highest_passed_ = std::max(highest_passed_.value_or(0), load);
  for (std::size_t i = 0; ceiling && i < limits_.size(); ++i) {
    // An overloaded server may do less than it could, and the limit is seldom far below.
    if (limits_[i] > *ceiling * 1.1) beliefs_[i] *= 0.1;
    if (limits_[i] < *ceiling / 2) beliefs_[i] *= 0.3;
  }
}

void CapacitySearch::report_miss(double confirmed_load) {
  weigh(confirmed_load, false);
  lowest_refuted_ = confirmed_load;
  misses_ = std::min(misses_ + 1, most_confirmations - 1);
}

std::optional<double> CapacitySearch::candidate() const {
  if (lowest_refuted_ && *lowest_refuted_ <= low_) return std::nullopt;
  double load = quantile(0.3);
  if (lowest_refuted_) load = std::min(load, std::max(*lowest_refuted_ * retreats[misses_], low_));
  if (!highest_passed_) load = low_;
  return rounded(is_whole_ ? std::max(std::floor(load), 1.0) : load);
}

std::optional<double> PoolSearch::next_probe() const {
  if (enough_) {
    const double middle = std::floor((too_small_ + *enough_) / 2);
    return middle > too_small_ ? std::optional(middle) : std::nullopt;
  }
  if (too_small_ >= high_) return std::nullopt;
  return too_small_ < low_ ? low_ : std::min(2 * too_small_, high_);
}

void PoolSearch::report_probe(double size, bool passed, std::optional<double> /*ceiling*/) {
  if (passed) enough_ = size;
  if (!passed) too_small_ = size;
}

void PoolSearch::report_miss(double size) {
  misses_ = std::min(misses_ + 1, CapacitySearch::most_confirmations - 1);
  const double larger = std::ceil(size / std::max(retreats[misses_], size / high_));
  enough_ = size < high_ ? std::optional(std::min(larger, high_)) : std::nullopt;
}

}  // namespace pgconc::plan
