#include <set>

#include "../../model/chart_scales.hpp"
#include "../durability.hpp"
#include "../summary/summary.hpp"
#include "cell_charts.hpp"
#include "run_charts.hpp"

namespace pgconc::report {
namespace {

using Figures = std::vector<ChartedTable>;

Figures figures_of_level(const Matrix& matrix, const Level& level) {
  Figures figures = sweep_figures(matrix, level);
  figures.push_back(bar_figure(matrix, level));
  return figures;
}

Figures figures_across_levels(const Matrix& matrix) {
  if (matrix.levels.size() < 2) return {};
  Figures figures = levels_sweep_figures(matrix);
  figures.push_back(levels_bar_figure(matrix));
  return figures;
}

/// Without those that repeat the page's first chart.
std::vector<Chart> charts_of(const Figures& figures, const std::vector<Chart>& shown) {
  const auto numbers = [](const Chart& chart) {
    std::multiset<double> all;
    for (const Series& series : chart.series) {
      for (const std::optional<Point>& point : series.points) all.insert(point.value_or(Point()).y);
    }
    return all;
  };
  std::vector<Chart> charts;
  for (const ChartedTable& figure : figures) {
    for (const Chart& chart : figure.charts) {
      if (shown.empty() || numbers(chart) != numbers(shown.front())) charts.push_back(chart);
    }
  }
  return charts;
}

Section chart_section(std::string title, std::string caption, std::vector<Chart> charts) {
  Section section{std::move(title)};
  if (charts.empty()) return section;
  section.add(Note{"", std::move(caption), Tone::muted});
  add_charts(section, in_rows(std::move(charts)), most_page_charts);
  return section;
}

void charts_page(Report& report) {
  const Matrix& matrix = report.matrix;
  const std::vector<Chart> lead = lead_figure(report).charts;
  Figures by_level;
  for (const Level& level : matrix.levels) {
    // With several levels, the bars stand side by side.
    results::add(by_level, matrix.levels.size() == 1 ? figures_of_level(matrix, level)
                                                     : sweep_figures(matrix, level));
  }
  std::vector<Chart> percentiles = percentile_charts(matrix);
  // With no other chart, the first of these leads the page.
  if (lead.empty() && !percentiles.empty()) percentiles.erase(percentiles.begin());
  const std::string means = "Whiskers are 95% intervals of the mean over the runs.";
  report.add(
      chart_section("Levels side by side", means, charts_of(figures_across_levels(matrix), lead)));
  report.add(chart_section("Tasks", means, charts_of(by_level, lead)));
  report.add(chart_section("Latency",
                           "From when a transaction was due to its end, over all runs. The scale "
                           "stretches the slowest few.",
                           std::move(percentiles)));
  report.add(chart_section("Over time",
                           "Each point is the interval that ends there, after the warm-up.",
                           time_charts(matrix)));
  report.add(chart_section("Standbys",
                           "How far the standby that was furthest behind trailed the server.",
                           lag_charts(matrix)));
}

void add_sheet(Report& report, const std::string& name, Figures figures) {
  Section& sheet = report.add(name);
  std::size_t all = 0;
  for (ChartedTable& figure : figures) {
    if (figure.table.rows.empty()) continue;
    sheet.add(std::move(figure.table));
    for (Chart& chart : figure.charts) {
      if (++all <= most_sheet_charts) sheet.add(std::move(chart));
    }
  }
  note_omitted_charts(sheet, most_sheet_charts, all);
}

void chart_sheets(Report& report) {
  for (const Level& level : report.matrix.levels)
    add_sheet(report, level.name, figures_of_level(report.matrix, level));
  add_sheet(report, "Side by side", figures_across_levels(report.matrix));
}

}  // namespace

const SectionKind charts_section{has_cells, /*summary=*/nullptr, /*text=*/nullptr, charts_page,
                                 chart_sheets};

}  // namespace pgconc::report
