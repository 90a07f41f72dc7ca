#include "chart_scales.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "pgconc/base/text.hpp"

namespace pgconc::report {
namespace {

results::Interval range_of(const Chart& chart) {
  results::Interval range{INFINITY, -INFINITY};
  for (const Series& series : chart.series) {
    for (const std::optional<Point>& point : series.points) {
      if (point) range = {std::min(range.low, point->y), std::max(range.high, point->y)};
    }
  }
  return range;
}

}  // namespace

void add_charts(Section& section, std::vector<Chart> charts, std::size_t most) {
  const std::size_t all = charts.size();
  charts.resize(std::min(all, most));
  for (Chart& chart : charts) section.blocks.emplace_back(std::move(chart));
  if (all <= most) return;
  section.blocks.emplace_back(
      Note{"",
           fmt::format("Only the first {} of {} are drawn; the tables have every cell.", most,
                       counted(static_cast<std::int64_t>(all), "chart")),
           Tone::muted});
}

void choose_y_scale(Chart& chart) {
  const results::Interval range = chart.y_range.value_or(range_of(chart));
  chart.log_y = chart.kind == Chart::Kind::lines && range.low > 0 &&
                range.high > (chart.log_x ? 6 : 50) * range.low;
}

void share_y_scales(std::vector<Chart>& charts) {
  std::map<std::string, results::Interval> ranges;
  for (const Chart& chart : charts) {
    if (chart.kind != Chart::Kind::lines) continue;
    const results::Interval own = range_of(chart);
    results::Interval& shared = ranges.emplace(chart.y_title, own).first->second;
    shared = {std::min(shared.low, own.low), std::max(shared.high, own.high)};
  }
  for (Chart& chart : charts) {
    if (chart.kind != Chart::Kind::lines) continue;
    chart.y_range = ranges.at(chart.y_title);
    choose_y_scale(chart);
  }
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
