#pragma once

#include "pgconc/report/document.hpp"

/// What keeps charts readable however large the results are.
namespace pgconc::report {

/// In one section. More would be slow to load, and nobody would read them.
inline constexpr std::size_t most_page_charts = 36;
/// Of one table. Spreadsheet programs take a good part of a second to load each.
inline constexpr std::size_t most_sheet_charts = 24;

/// Appends at most `most` of `charts`, and a note if that leaves some out.
void add_charts(Section& section, std::vector<Chart> charts, std::size_t most);

/// Makes a line chart's y logarithmic where a linear one would flatten the small values, or,
/// over a logarithmic x, make steady growth look explosive.
void choose_y_scale(Chart& chart);

/// Gives line charts of the same measure one scale, so that they compare at a glance.
void share_y_scales(std::vector<Chart>& charts);

/// " (2 of 3)", or nothing if `count` items fit in one piece of `size`.
std::string piece_suffix(std::size_t first, std::size_t size, std::size_t count);

/// Whether a legend would say more than the axis's title does.
bool needs_legend(const Chart& chart);
/// `Chart::y_title`, saying so if the scale is logarithmic.
std::string value_title(const Chart& chart, bool log);

}  // namespace pgconc::report
