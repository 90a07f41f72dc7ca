#include "chart_scales.hpp"

#include <fmt/core.h>

#include <cmath>

#include "../formats/palette.hpp"
#include "pgconc/base/collect.hpp"

namespace pgconc::report {
namespace {

/// Charts that will share a scale and a legend.
struct ChartRow {
  std::vector<Chart> charts;
  Strings names;  ///< of all their series

  bool take(Chart& chart) {
    const Chart& first = charts.empty() ? chart : charts.front();
    Strings all = names;
    for (const Series& series : chart.series) add_once(all, series.name);
    // A bar that is missing would leave a gap.
    const std::size_t most = chart.kind == Chart::Kind::bars
                                 ? std::min(names.size(), chart.series.size())
                             : chart.kind == Chart::Kind::lines ? most_lines
                                                                : most_series;
    const bool is_alike = chart.kind == first.kind && chart.y_title == first.y_title;
    if (!charts.empty() && (!is_alike || all.size() > most)) return false;
    names = std::move(all);
    charts.push_back(std::move(chart));
    return true;
  }

  void align() {
    results::Interval range{INFINITY, -INFINITY};
    for (Chart& chart : charts) {
      const results::Interval own = value_range(chart);
      range = {std::min(range.low, own.low), std::max(range.high, own.high)};
      for (const std::string& name : names) {
        const auto has_name = [&](const Series& series) { return series.name == name; };
        if (none_of(chart.series, has_name)) chart.series.push_back({name});
      }
      sort_by(chart.series, [&](const Series& each) { return position_in(names, each.name); });
    }
    for (Chart& chart : charts) chart.y_range = range;
    choose_y_scale(charts.front());
    for (Chart& chart : charts) chart.log_y = charts.front().log_y;
    charts.front().starts_row = true;
  }
};

}  // namespace

void TimeScale::extend(Chart& chart, double time_ms) const {
  chart.labels.push_back(fmt::format("{:.5g}", chart.x.emplace_back(x_of(time_ms))));
}

std::optional<Point> point_of(const Field& field) {
  return field.number ? std::optional(Point{*field.number, field.ci95}) : std::nullopt;
}

std::optional<Point> point_of(std::optional<double> number) {
  return point_of(Field{"", number});
}

std::vector<Block> with_few_charts(std::vector<Block> blocks, std::size_t most) {
  std::size_t all = 0;
  erase_if(blocks,
           [&](auto& block) { return std::holds_alternative<Chart>(block) && ++all > most; });
  const std::string text =
      fmt::format("Only the first {} of {} are drawn; the tables have every cell.", most,
                  counted(all, "chart"));
  if (all > most) blocks.emplace_back(Note{"", text, Tone::muted});
  return blocks;
}

std::size_t lines_in_each_chart(std::size_t count) {
  const std::size_t charts = std::max<std::size_t>((count + most_lines - 1) / most_lines, 1);
  return (count + charts - 1) / charts;
}

bool is_worth_drawing(const Chart& chart) {
  std::size_t points = 0;
  for (const Series& series : chart.series)
    points +=
        series.points.size() - std::count(series.points.begin(), series.points.end(), std::nullopt);
  return points > (chart.kind == Chart::Kind::bars ? 1 : 0);
}

results::Interval value_range(const Chart& chart) {
  const bool stacked = chart.kind == Chart::Kind::stacked_areas;
  results::Interval range = chart.y_range.value_or(results::Interval{INFINITY, -INFINITY});
  double highest_interval = -INFINITY;
  for (std::size_t position = 0; position < chart.labels.size(); ++position) {
    double sum = 0;
    for (const Series& series : chart.series) {
      if (position >= series.points.size() || !series.points[position]) continue;
      const Point& point = *series.points[position];
      if (!std::isfinite(point.y) || (chart.log_y && point.y <= 0)) continue;
      sum += point.y;
      range = {std::min(range.low, point.y), std::max(range.high, stacked ? sum : point.y)};
      if (point.ci95 && !chart.y_range)
        highest_interval = std::max(highest_interval, point.ci95->high);
    }
  }
  return {range.low, std::max(range.high, std::min(highest_interval, 1.25 * range.high))};
}

void choose_y_scale(Chart& chart) {
  chart.log_y = false;
  const results::Interval range = value_range(chart);
  chart.log_y = chart.kind == Chart::Kind::lines && range.low > 0 &&
                range.high > (chart.log_x ? 6 : 50) * range.low;
}

std::vector<Chart> in_rows(std::vector<Chart> charts) {
  std::vector<ChartRow> rows;
  for (Chart& chart : charts) {
    if (none_of(rows, [&](ChartRow& row) { return row.take(chart); }))
      rows.emplace_back().take(chart);
  }
  charts.clear();
  for (ChartRow& row : rows) {
    row.align();
    append(charts, std::move(row.charts));
  }
  return charts;
}

std::string piece_suffix(std::size_t first, std::size_t size, std::size_t count) {
  if (count <= size) return {};
  return fmt::format(" ({} of {})", first / size + 1, (count + size - 1) / size);
}

bool needs_legend(const Chart& chart) {
  return chart.series.size() != 1 || chart.series[0].name != chart.y_title;
}

std::string value_title(const Chart& chart, bool log) {
  return log ? chart.y_title + " (log scale)" : chart.y_title;
}

}  // namespace pgconc::report
