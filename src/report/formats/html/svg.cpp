#include "svg.hpp"

#include <fmt/core.h>

#include "../../model/chart_scales.hpp"
#include "../../model/value_formats.hpp"
#include "../palette.hpp"
#include "markup.hpp"

namespace pgconc::report {
namespace svg {

double text_width(std::string_view text) {
  return 7 * static_cast<double>(character_count(text));
}

std::string text(double x, double y, std::string_view anchor, std::string_view content,
                 std::string_view classes) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" class="{}">{}</text>)", x, y,
                     anchor, classes, escape_markup(content));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view classes) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", classes, x1, y1, x2,
                     y2);
}

std::string series_group(std::size_t series, std::string_view elements) {
  return fmt::format("<g class=\"series-{}{}\">{}</g>\n", series % most_series,
                     series_style(series).dashed ? " dashed" : "", elements);
}

std::string marker(std::size_t series, double x, double y, std::string_view children) {
  constexpr std::string_view outlines[] = {"m-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0 -5.6 0z",
                                           "m-2.5 -2.5h5v5h-5z",
                                           "m0 -3.2l3.1 5.5h-6.2z",
                                           "m0 -3.4l3.4 3.4l-3.4 3.4l-3.4 -3.4z",
                                           "m-3.3 -3.3l6.6 6.6m0 -6.6l-6.6 6.6",
                                           "m-4.2 0h8.4m-4.2 -4.2v8.4"};
  return fmt::format(R"(<path class="marker" d="M{:.1f} {:.1f}{}">{}</path>)", x, y,
                     outlines[static_cast<std::size_t>(series_style(series).marker)], children);
}

std::string tooltip(const Chart& chart, const Series& series, std::size_t position) {
  const Point& point = series.points[position].value();
  return fmt::format(
      "<title>{}</title>",
      escape_markup(fmt::format("{}\n{}\n{}: {}", series.name,
                                trim(chart.x_title + " " + chart.labels[position]), chart.y_title,
                                estimate_field({{point.y, std::nullopt, point.ci95}}).text)));
}

const Point* point_at(const Series& series, std::size_t position, const Scale& scale) {
  if (position >= series.points.size() || !series.points[position]) return nullptr;
  return scale.admits(series.points[position]->y) ? &*series.points[position] : nullptr;
}

Scale value_scale(const Chart& chart) {
  const results::Interval range = value_range(chart);
  return Scale::around(range.low, range.high,
                       chart.log_y && chart.kind != Chart::Kind::stacked_areas);
}

}  // namespace svg

std::string draw_legend(const Chart& chart) {
  if (!needs_legend(chart)) return {};
  std::string html = "<ul>";
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const std::string sample = chart.kind == Chart::Kind::lines
                                   ? svg::line(0, 6, 28, 6, "line") + svg::marker(i, 14, 6)
                                   : R"(<rect class="bar" x="14" width="14" height="12"/>)";
    html += fmt::format(R"(<li><svg width="28" height="12" aria-hidden="true">{}</svg>{}</li>)",
                        svg::series_group(i, sample), escape_markup(chart.series[i].name));
  }
  return html + "</ul>\n";
}

std::string draw_figure(const Chart& chart, const std::string& legend) {
  const bool is_bars = chart.kind == Chart::Kind::bars;
  const svg::Picture picture = is_bars ? svg::draw_bars(chart) : svg::draw_plot(chart);
  const std::string title = escape_markup(chart.title);
  const std::string image =
      fmt::format("<svg viewBox=\"0 0 {} {:.0f}\" role=\"img\" aria-label=\"{}\">\n{}</svg>",
                  svg::width, picture.height, title, picture.elements);
  return fmt::format("<figure><figcaption>{}</figcaption>\n{}</figure>\n", title, legend + image);
}

}  // namespace pgconc::report
