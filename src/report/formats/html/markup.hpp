#pragma once

#include <string>
#include <string_view>

#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// Any text, made safe within an element or a quoted attribute.
std::string escape_markup(std::string_view text);

/// A `figure` element: the title, the picture as SVG, and the legend.
std::string draw_figure(const Chart& chart);

/// The page's CSS, which also colours the pictures.
std::string style_sheet();

}  // namespace pgconc::report
