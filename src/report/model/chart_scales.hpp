#pragma once

#include "pgconc/report/document.hpp"

/// What keeps charts readable however large the results are.
namespace pgconc::report {

/// In one chart. More lines cannot be followed, or told apart by a legend.
inline constexpr std::size_t most_lines = 6;
inline constexpr std::size_t most_bar_groups = 24;
/// In one section. More would be slow to load, and nobody would read them.
inline constexpr std::size_t most_page_charts = 36;
/// In one sheet. Spreadsheet programs take a good part of a second to load each.
inline constexpr std::size_t most_sheet_charts = 24;

/// Seconds, or minutes for what lasts over ten.
struct TimeScale {
  explicit TimeScale(double length_ms) : in_minutes(length_ms > 600'000) {}

  const char* title() const { return in_minutes ? "minutes" : "seconds"; }
  double x_of(double time_ms) const { return time_ms / (in_minutes ? 60'000 : 1000); }
  /// Appends a position and its label.
  void extend(Chart& chart, double time_ms) const;

  bool in_minutes;
};

/// Nothing where there is no number.
std::optional<Point> point_of(const Field& field);
std::optional<Point> point_of(std::optional<double> number);

/// Without the charts beyond the first `most`, and then with a note that says so.
std::vector<Block> with_few_charts(std::vector<Block> blocks, std::size_t most);

/// Shares `count` lines evenly among as few charts as can hold them.
std::size_t lines_in_each_chart(std::size_t count);

/// Not if it has no point, or is a single bar.
bool is_worth_drawing(const Chart& chart);

/// Of the points that a scale can show, or of the stacks that they make. Upwards it takes in as
/// much of their intervals as does not dwarf them, unless the chart has a `y_range` to take in.
results::Interval value_range(const Chart& chart);

/// Makes a line chart's y logarithmic where a linear one would flatten the small values, or,
/// over a logarithmic x, make steady growth look explosive.
void choose_y_scale(Chart& chart);

/// Sorts charts into rows of one measure. The charts of a row get one scale, and the same series in
/// the same order, so that they compare at a glance and one legend serves them all.
std::vector<Chart> in_rows(std::vector<Chart> charts);

/// " (2 of 3)", or nothing if `count` items fit in one piece of `size`.
std::string piece_suffix(std::size_t first, std::size_t size, std::size_t count);

/// Whether a legend would say more than the axis's title does.
bool needs_legend(const Chart& chart);
/// `Chart::y_title`, saying so if the scale is logarithmic.
std::string value_title(const Chart& chart, bool log);

}  // namespace pgconc::report
