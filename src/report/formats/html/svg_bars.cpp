#include <fmt/core.h>

#include "../../model/chart_scales.hpp"
#include "../../model/value_formats.hpp"
#include "svg.hpp"

namespace pgconc::report::svg {
namespace {

constexpr double bars_top = 6;
constexpr double bars_left = 6;
constexpr double label_height = 16;
constexpr double bar_height = 12;
constexpr double group_gap = 2;
constexpr double bold_widening = 1.15;
constexpr std::size_t longest_label = 56;

class Bars {
 public:
  /// The longest bar leaves room for its figure, and every bar for its remark.
  explicit Bars(const Chart& chart) : chart_(chart), scale_(value_scale(chart)) {
    for (const Series& series : chart.series) {
      for (const std::optional<Point>& point : series.points) {
        if (!point || point->remark.empty()) continue;
        const double room = width - bars_left - 14 - text_width(number_field(point->y).text) -
                            bold_widening * text_width(point->remark);
        const double end = scale_.fraction(std::max(point->y, point->ci95 ? point->ci95->high : 0));
        if (end > 0) length_ = std::min(length_, room / end);
      }
    }
  }

  /// The top of a group's label.
  double y_of(double position) const {
    const auto bars = static_cast<double>(chart_.series.size());
    return bars_top + position * (label_height + bars * bar_height + group_gap);
  }
  double bottom() const { return y_of(static_cast<double>(chart_.labels.size())); }

  std::string frame() const {
    std::string svg;
    double taken = -width;
    for (const Tick& tick : scale_.ticks()) {
      const double x = x_of(tick.value);
      const double half = text_width(tick.label) / 2;
      svg += line(x, bars_top, x, bottom(), "grid");
      if (x - half < taken + 5) continue;
      taken = std::max(x, half) + half;
      svg += text(std::max(x, half), bottom() + 14, "middle", tick.label);
    }
    for (std::size_t i = 0; i < chart_.labels.size(); ++i) {
      svg += text(bars_left, y_of(static_cast<double>(i)) + label_height - 4, "start",
                  one_line(chart_.labels[i], longest_label), "strong halo");
    }
    return svg + text(width / 2, bottom() + 30, "middle", value_title(chart_, scale_.log)) + "\n";
  }

  std::string bars(std::size_t index) const {
    const Series& series = chart_.series[index];
    std::string svg;
    for (std::size_t i = 0; i < chart_.labels.size(); ++i) {
      const Point* point = point_at(series, i, scale_);
      if (point == nullptr) continue;
      const double y =
          y_of(static_cast<double>(i)) + label_height + static_cast<double>(index) * bar_height;
      const double start = x_of(std::min(point->y, 0.0));
      double end = x_of(std::max(point->y, 0.0));
      svg += fmt::format(
          R"(<rect class="bar" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}">{}</rect>)", start,
          y, end - start, bar_height - 2, tooltip(chart_, series, i));
      if (point->ci95) {
        const double middle = y + bar_height / 2 - 1;
        svg += line(x_of(point->ci95->low), middle, x_of(point->ci95->high), middle, "whisker");
        end = std::max(end, x_of(point->ci95->high));
      }
      const std::string figure = number_field(point->y).text;
      svg += text(end + 4, y + bar_height - 3, "start", figure, "halo");
      if (point->remark.empty()) continue;
      svg += text(end + 10 + text_width(figure), y + bar_height - 3, "start", point->remark,
                  "remark halo");
    }
    return series_group(index, svg);
  }

 private:
  double x_of(double value) const { return bars_left + scale_.fraction(value) * length_; }

  const Chart& chart_;
  Scale scale_;
  double length_ = width - bars_left - 56;  ///< of the scale
};

}  // namespace

Picture draw_bars(const Chart& chart) {
  const Bars bars(chart);
  std::string svg = bars.frame();
  for (std::size_t i = 0; i < chart.series.size(); ++i) svg += bars.bars(i);
  return {svg, bars.bottom() + 36};
}

}  // namespace pgconc::report::svg
