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

/// 0.025 is "2.5%".
std::string percent_text(double fraction);

Field text_field(std::string text, Tone tone = Tone::plain);
Field count_field(std::int64_t count, Tone tone = Tone::plain);

/// It stands out unless it is zero.
Field trouble_field(std::int64_t count);

/// These give a dash for what was not measured.
Field number_field(std::optional<double> number);
Field estimate_field(const std::optional<results::Estimate>& estimate);
Field percent_field(std::optional<double> share);
/// Half of the width of the field's interval; empty if it has none.
Field margin_field(const Field& field);

/// A value of an axis, with all of its digits. Empty for null.
Field value_field(const plan::AxisValue& value);

}  // namespace pgconc::report
