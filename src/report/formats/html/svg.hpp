#pragma once

#include "pgconc/report/document.hpp"
#include "scale.hpp"

/// The pieces of pictures. Lengths are in the units of a picture's view box, and colours are left
/// to the style sheet.
namespace pgconc::report::svg {

/// Narrow enough that a phone shows the text at nearly its own size.
inline constexpr double width = 400;

struct Picture {
  std::string elements;
  double height = 0;
};

/// Lines or stacked areas, with x along the bottom.
Picture draw_plot(const Chart& chart);

/// Bars lie on their side, which leaves room for long names.
Picture draw_bars(const Chart& chart);

/// An estimate: the reader's font is unknown.
double text_width(std::string_view text);

std::string text(double x, double y, std::string_view anchor, std::string_view content,
                 std::string_view classes = {});
std::string line(double x1, double y1, double x2, double y2, std::string_view classes);

/// Wraps a series's elements in the group that gives them its colour and dash.
std::string series_group(std::size_t series, std::string_view elements);
std::string marker(std::size_t series, double x, double y, std::string_view children = {});

/// The element that shows a point's figures to whoever points at it.
std::string tooltip(const Chart& chart, const Series& series, std::size_t position);

/// The point, if it is there and the scale has a place for it.
const Point* point_at(const Series& series, std::size_t position, const Scale& scale);

/// Of `value_range`, with round ends.
Scale value_scale(const Chart& chart);

}  // namespace pgconc::report::svg
