#pragma once

#include <cstdint>

#include "pgconc/plan/conditions.hpp"
#include "pgconc/report/document.hpp"

/// How values are written, the same in every table.
namespace pgconc::report {

/// Parts a mean from its margin in `Field::text`.
inline constexpr std::string_view plus_minus = " ±";

/// Enough for three significant digits, and none beyond microseconds in milliseconds.
int decimals_for(double number);

/// A figure of something that may not have been measured.
template <typename Whole>
std::optional<double> figure_of(const std::optional<Whole>& whole, double Whole::*member) {
  if (!whole) return std::nullopt;
  return (*whole).*member;
}

/// 0.025 is "2.5%".
std::string percent_text(double fraction);

Field text_field(std::string text, Tone tone = Tone::plain);
Field count_field(std::int64_t count, Tone tone = Tone::plain);

/// These give a dash for what was not measured.
Field number_field(std::optional<double> number);
Field estimate_field(const std::optional<results::Estimate>& estimate);

/// A value of an axis, with all of its digits. Empty for null.
Field value_field(const plan::AxisValue& value);

}  // namespace pgconc::report
