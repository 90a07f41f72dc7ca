#pragma once

#include <string>
#include <string_view>

#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// Any text, made safe within an element or a quoted attribute.
std::string escape_markup(std::string_view text);

/// A `figure` element: the title, `legend`, and the picture as SVG.
std::string draw_figure(const Chart& chart, const std::string& legend);

/// A list of its series; nothing if the chart needs none.
std::string draw_legend(const Chart& chart);

/// The page's CSS, which also colours the pictures.
std::string style_sheet();

}  // namespace pgconc::report
