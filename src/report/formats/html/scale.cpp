#include "scale.hpp"

#include <cmath>

#include "pgconc/base/text.hpp"

namespace pgconc::report {
namespace {

/// Absorbs rounding, so that a value on a tick is not taken for one beyond it.
constexpr double slack = 1e-9;

double power_below(double value) {
  return std::pow(10, std::floor(std::log10(value) + slack));
}

/// The nearest of 1, 2 and 5 times a power of ten, upwards or downwards.
double round_up(double value) {
  const double power = power_below(value);
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= value * (1 - slack)) return multiple * power;
  }
  return 10 * power;
}

double round_down(double value) {
  return 1 / round_up(1 / value);
}

double step_for(double span) {
  return round_up(span / 6);
}

Tick tick_at(double value, double step) {
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + slack)));
  return {value, with_commas(value, decimals)};
}

}  // namespace

Scale Scale::around(double low, double high, bool log) {
  if (log && low > 0 && low <= high) {
    return {round_down(low), round_up(std::max(high, 2 * low)), true};
  }
  low = std::min(low, 0.0);
  high = std::max(high, 0.0);
  if (low == high) return {};
  const double step = step_for(high - low);
  return {std::floor(low / step + slack) * step, std::ceil(high / step - slack) * step};
}

bool Scale::admits(double value) const {
  return std::isfinite(value) && (!log || value > 0);
}

double Scale::fraction(double value) const {
  if (low >= high) return 0.5;
  value = std::clamp(value, low, high);
  return log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

std::vector<Tick> Scale::ticks() const {
  std::vector<Tick> ticks;
  if (!(low < high) || !std::isfinite(log ? high / low : high - low)) return ticks;
  if (!log) {
    const double step = step_for(high - low);
    const double first = std::ceil(low / step - slack);
    for (int i = 0; i < 8 && (first + i) * step <= high + step * slack; ++i) {
      ticks.push_back(tick_at((first + i) * step, step));
    }
    return ticks;
  }
  const bool is_wide = high / low > 1e3 * (1 + slack);
  for (double power = power_below(low); power <= high * (1 + slack); power *= 10) {
    for (const double multiple : {1, 2, 5}) {
      const double value = multiple * power;
      if (value < low * (1 - slack) || value > high * (1 + slack)) continue;
      if (multiple == 1 || !is_wide) ticks.push_back(tick_at(value, power));
    }
  }
  return ticks;
}

}  // namespace pgconc::report
