#include <fmt/core.h>

#include "../../model/chart_scales.hpp"
#include "../palette.hpp"
#include "pgconc/base/text.hpp"
#include "svg.hpp"

namespace pgconc::report::svg {
namespace {

constexpr double height = 290;
constexpr double top = 26;
constexpr double bottom = height - 40;
constexpr double right = width - 6;
constexpr double inset = 12;  ///< keeps the first and last markers off the edges

class Plot {
 public:
  explicit Plot(const Chart& chart) : chart_(chart), x_(chart.x), y_scale_(value_scale(chart)) {
    if (x_.size() != chart.labels.size()) {
      x_.clear();
      while (x_.size() < chart.labels.size()) x_.push_back(static_cast<double>(x_.size()));
    }
    if (!x_.empty()) {
      const auto [low, high] = std::minmax_element(x_.begin(), x_.end());
      x_scale_ = {*low, *high, chart.log_x && *low > 0};
    }
    for (const Tick& tick : y_scale_.ticks()) left_ = std::max(left_, text_width(tick.label) + 8);
  }

  std::string frame() const {
    std::string svg = text(0, 14, "start", value_title(chart_, y_scale_.log));
    for (const Tick& tick : y_scale_.ticks()) {
      const double y = y_of(tick.value);
      svg += line(left_, y, right, y, "grid") + text(left_ - 5, y + 4, "end", tick.label);
    }
    svg += line(left_, bottom, right, bottom, "axis");
    double taken = -width;
    for (const Tick& tick : x_ticks()) {
      const std::string label = one_line(tick.label, 24);
      const double x = x_of(tick.value);
      const double half = text_width(label) / 2;
      const double middle = std::clamp(x, half, width - half);
      if (middle - half < taken + 5) continue;
      taken = middle + half;
      svg += line(x, bottom, x, bottom + 4, "axis") + text(middle, bottom + 17, "middle", label);
    }
    return svg + text((left_ + right) / 2, height - 6, "middle", chart_.x_title) + "\n";
  }

  /// A missing point breaks the line, which would otherwise claim a value there.
  std::string curve(std::size_t index) const {
    const Series& series = chart_.series[index];
    std::string path;
    std::string details;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const Point* point = point_at(series, i, y_scale_);
      if (point == nullptr) continue;
      const bool follows =
          series.joins_gaps ? !path.empty() : i > 0 && point_at(series, i - 1, y_scale_) != nullptr;
      const bool alone = !follows && point_at(series, i + 1, y_scale_) == nullptr;
      const double x = x_of(x_[i]) + (point->ci95 ? dodge(index) : 0);
      const double y = y_of(point->y);
      path += fmt::format("{}{:.1f} {:.1f}", follows ? 'L' : 'M', x, y);
      if (point->ci95) details += whisker(x, *point->ci95);
      // On a dense line a few markers, staggered between series, still tell it from the others.
      const std::size_t stride = x_.size() <= most_markers ? 1 : x_.size() / 6;
      if (alone || (i + index * stride / chart_.series.size()) % stride == 0) {
        details += marker(index, x, y, tooltip(chart_, series, i));
      }
    }
    return series_group(index, fmt::format(R"(<path class="line" d="{}"/>{})", path, details));
  }

  /// Lies on `floor`, and raises it.
  std::string area(std::size_t index, std::vector<double>& floor) const {
    const Series& series = chart_.series[index];
    floor.resize(x_.size());
    Strings corners;
    const auto add_corner = [&](std::size_t i) {
      corners.push_back(fmt::format("{:.1f},{:.1f}", x_of(x_[i]), y_of(floor[i])));
    };
    for (std::size_t i = x_.size(); i-- > 0;) add_corner(i);
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (const Point* point = point_at(series, i, y_scale_)) floor[i] += point->y;
      add_corner(i);
    }
    return series_group(index,
                        fmt::format(R"(<polygon class="area" points="{}"/>)", join(corners, " ")));
  }

  std::string marks() const {
    std::string svg;
    for (std::size_t i = 0; i < chart_.marks.size(); ++i) {
      const double x = x_of(chart_.marks[i].x);
      const bool leftwards = x > width / 2;
      const double room = leftwards ? x : width - x;
      svg += line(x, top, x, bottom, "mark");
      svg += text(leftwards ? x - 4 : x + 4, top + 12 + 14 * static_cast<double>(i % 8),
                  leftwards ? "end" : "start",
                  one_line(chart_.marks[i].label, static_cast<std::size_t>(room / text_width("0"))),
                  "strong halo");
    }
    return svg;
  }

 private:
  double x_of(double value) const {
    return left_ + inset + x_scale_.fraction(value) * (right - left_ - 2 * inset);
  }
  double y_of(double value) const { return bottom - y_scale_.fraction(value) * (bottom - top); }

  /// Shifts each series a little, so that their whiskers do not hide each other.
  double dodge(std::size_t index) const {
    const auto count = static_cast<double>(chart_.series.size());
    return (static_cast<double>(index) - (count - 1) / 2) * std::min(3.0, 1.5 * inset / count);
  }

  /// The chart's own labels, unless they are many and merely spell out numbers.
  std::vector<Tick> x_ticks() const {
    const auto is_number = [](const std::string& label) { return to_number(label).has_value(); };
    if (chart_.x.size() > most_series && all_of(chart_.labels, is_number)) {
      return x_scale_.ticks();
    }
    std::vector<Tick> ticks;
    for (std::size_t i = 0; i < x_.size(); ++i) ticks.push_back({x_[i], chart_.labels[i]});
    return ticks;
  }

  /// An end that lies beyond the scale has no cap.
  std::string whisker(double x, const results::Interval& interval) const {
    std::string path =
        fmt::format("M{:.1f} {:.1f}V{:.1f}", x, y_of(interval.low), y_of(interval.high));
    for (const double end : {interval.low, interval.high}) {
      if (end < y_scale_.low || end > y_scale_.high) continue;
      path += fmt::format("M{:.1f} {:.1f}h6", x - 3, y_of(end));
    }
    return fmt::format(R"(<path class="whisker" d="{}"/>)", path);
  }

  const Chart& chart_;
  std::vector<double> x_;
  Scale x_scale_;
  Scale y_scale_;
  double left_ = 20;
};

}  // namespace

Picture draw_plot(const Chart& chart) {
  const Plot plot(chart);
  std::string svg = plot.frame();
  std::vector<double> floor;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    svg += chart.kind == Chart::Kind::lines ? plot.curve(i) : plot.area(i, floor);
  }
  return {svg + plot.marks(), height};
}

}  // namespace pgconc::report::svg
