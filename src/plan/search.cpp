#include "pgconc/plan/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pgconc/base/text.hpp"

namespace pgconc::plan {
namespace {

constexpr int scan_points = 8;
constexpr int most_heats = 3;
constexpr std::size_t leaders = 2;

double log_sum(const std::vector<double>& throughputs) {
  double sum = 0;
  for (const double throughput : throughputs) sum += std::log(throughput);
  return sum;
}

}  // namespace

ValueSearch::ValueSearch(double low, double high, bool whole_numbers)
    : low_(low), high_(high), whole_numbers_(whole_numbers) {
  for (int i = 0; i < scan_points; ++i) add_probe(i / (scan_points - 1.0));
}

/// Most settings matter by their order of magnitude, so a wide range is denser at its low end.
double ValueSearch::value_at(double place) const {
  const double span = high_ - low_;
  const bool is_wide = high_ >= 10 * low_ && (!whole_numbers_ || span >= 50);
  const double value = !is_wide   ? low_ + span * place
                       : low_ > 0 ? low_ * std::pow(high_ / low_, place)
                                  : low_ + span * place * place;
  if (place == 0 || place == 1) return place == 0 ? low_ : high_;
  // More digits would only distract.
  const double round =
      pgconc::to_number(fmt::format("{:.{}g}", value, is_wide ? 2 : 4)).value_or(value);
  return std::clamp(whole_numbers_ ? std::round(round) : round, low_, high_);
}

void ValueSearch::add_probe(double place) {
  const auto [entry, is_new] = probes_.emplace(value_at(place), Probe{place});
  if (is_new) heat_.push_back(entry->first);
}

void ValueSearch::report(const std::map<double, std::vector<double>>& throughputs) {
  // How much faster the leaders ran in this heat than before.
  double drift = 0;
  std::size_t repeats = 0;
  for (const auto& [value, runs] : throughputs) {
    const Probe& probe = probes_.at(value);
    if (probe.runs == 0) continue;
    drift += log_sum(runs) - probe.score() * static_cast<double>(runs.size());
    repeats += runs.size();
  }
  if (repeats > 0) drift /= static_cast<double>(repeats);
  for (const auto& [value, runs] : throughputs) {
    Probe& probe = probes_.at(value);
    probe.is_out = runs.empty();
    probe.log_sum += log_sum(runs) - drift * static_cast<double>(runs.size());
    probe.runs += runs.size();
  }
  plan_heat();
}

std::vector<double> ValueSearch::ranking() const {
  std::vector<double> values;
  for (const auto& [value, probe] : probes_) {
    if (!probe.is_out && probe.runs > 0) values.push_back(value);
  }
  sort_by(values, [&](double each) { return -probes_.at(each).score(); });
  return values;
}

void ValueSearch::plan_heat() {
  heat_ = ranking();
  if (++heats_ > most_heats) heat_.clear();
  if (heat_.empty()) return;
  heat_.resize(std::min(heat_.size(), leaders));
  const auto best = probes_.find(heat_.front());
  const double place = best->second.place;
  const double below = best == probes_.begin() ? place : std::prev(best)->second.place;
  const double above = std::next(best) == probes_.end() ? place : std::next(best)->second.place;
  add_probe((below + place) / 2);
  add_probe((place + above) / 2);
}

std::optional<double> ValueSearch::best() const {
  const std::vector<double> values = ranking();
  return values.empty() ? std::nullopt : std::optional(values.front());
}

}  // namespace pgconc::plan
