#include "pgconc/base/units.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration size;
};

/// Largest first; of two spellings, the one to print comes first. Keyboards have two mus.
constexpr Unit units[] = {{"h", 1h},   {"min", 1min},    {"m", 1min},      {"s", 1s},  {"ms", 1ms},
                          {"us", 1us}, {"\u00B5s", 1us}, {"\u03BCs", 1us}, {"ns", 1ns}};

/// Far beyond any run, and small enough that sums of durations cannot overflow.
constexpr Duration longest = 24h * 365;

}  // namespace

Duration parse_duration(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  const std::size_t end = std::min(lower.find_first_not_of("0123456789."), lower.size());
  const std::string_view unit_name = trim(std::string_view(lower).substr(end));
  const std::string digits = lower.substr(0, end);
  if (const std::optional<double> number = to_number(digits)) {
    if (*number == 0 && unit_name.empty()) return Duration::zero();
    for (const Unit& unit : units) {
      if (unit.name != unit_name) continue;
      const double nanoseconds = *number * static_cast<double>(unit.size.count());
      if (nanoseconds > static_cast<double>(longest.count())) {
        throw UsageError(fmt::format("'{}' is longer than a year", text));
      }
      if (*number > 0 && nanoseconds < 0.5) {
        throw UsageError(fmt::format("'{}' is shorter than a nanosecond", text));
      }
      // A double has too few digits for a year of nanoseconds.
      const std::optional<std::int64_t> whole = to_integer(digits);
      return whole ? *whole * unit.size : Duration(std::llround(nanoseconds));
    }
  }
  throw UsageError(fmt::format(
      "'{}' is not a duration; write it with a unit: 500us, 10ms, 30s, 5min, 2h", text));
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0";
  const Unit* unit = std::find_if(std::begin(units), std::end(units), [&](const Unit& candidate) {
    return duration % candidate.size == Duration::zero();
  });
  return fmt::format("{}{}", duration / unit->size, unit->name);
}

std::int64_t parse_count(std::string_view text, std::int64_t low, std::int64_t high) {
  const std::optional<std::int64_t> count = to_integer(trim(text));
  if (!count || *count < low || *count > high) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, low, high));
  }
  return *count;
}

double parse_percentage(std::string_view text) {
  text = trim(text);
  if (ends_with(text, "%")) {
    const std::optional<double> number = to_number(trim(text.substr(0, text.size() - 1)));
    if (number && *number >= 0) return *number / 100;
  }
  throw UsageError(fmt::format("'{}' is not a percentage such as 10% or 0.5%", text));
}

}  // namespace pgconc
