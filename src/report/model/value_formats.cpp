#include "value_formats.hpp"

#include <cmath>

namespace pgconc::report {

int decimals_for(double number) {
  const double size = std::abs(number);
  if (size == 0 || size >= 99.95) return 0;
  if (size >= 9.995) return 1;
  return size >= 0.9995 ? 2 : 3;
}

std::string percent_text(double fraction) {
  const double percent = 100 * fraction;
  return with_commas(percent, std::max(0, decimals_for(percent) - 1)) + "%";
}

Field text_field(std::string text, Tone tone) {
  return {std::move(text), std::nullopt, 0, tone};
}

Field count_field(std::int64_t count, Tone tone) {
  const auto number = static_cast<double>(count);
  return {with_commas(number), number, 0, tone};
}

Field trouble_field(std::int64_t count) {
  return count_field(count, count > 0 ? Tone::bad : Tone::plain);
}

Field percent_field(std::optional<double> share) {
  return share ? Field{with_commas(100 * *share, 1), 100 * *share, 1} : number_field(share);
}

Field number_field(std::optional<double> number) {
  if (!number || !std::isfinite(*number)) return text_field("-", Tone::muted);
  const int decimals = decimals_for(*number);
  return {with_commas(*number, decimals), number, decimals};
}

Field estimate_field(const std::optional<results::Estimate>& estimate) {
  if (!estimate) return number_field(std::nullopt);
  Field field = number_field(estimate->mean);
  if (const std::optional<double> margin = estimate->margin(); margin && field.number) {
    const double percent = estimate->mean == 0 ? 0 : 100 * *margin / std::abs(estimate->mean);
    // Such an interval reaches below zero, and says only that the runs were too few.
    field.text.append(plus_minus)
        .append(percent >= 99.5
                    ? "99%+"
                    : with_commas(percent, percent > 0 && percent < 0.95 ? 1 : 0) + "%");
    field.ci95 = estimate->ci95;
  }
  return field;
}

Field margin_field(const Field& field) {
  if (!field.ci95) return {};
  const double margin = (field.ci95->high - field.ci95->low) / 2;
  return {with_commas(margin, field.decimals), margin, field.decimals, Tone::muted};
}

Field value_field(const plan::AxisValue& value) {
  const std::optional<double> number = plan::to_number(value);
  const std::string text = plan::to_text(value);
  // Beyond this a double, and so a spreadsheet, would change an integer's last digits.
  constexpr double largest_exact = 1e15;
  if (!number || std::abs(*number) >= largest_exact) return text_field(text);
  if (contains(text, 'e')) return {text, number, 9};
  const std::size_t point = text.find('.');
  const int decimals = point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1);
  return {with_commas(*number, decimals), number, decimals};
}

}  // namespace pgconc::report
