#include "../../model/chart_scales.hpp"
#include "../durability.hpp"
#include "../sections.hpp"
#include "cell_charts.hpp"
#include "run_charts.hpp"

namespace pgconc::report {
namespace {

void gather(std::vector<Chart>& charts, ChartedTable figure) {
  std::move(figure.charts.begin(), figure.charts.end(), std::back_inserter(charts));
}

Section chart_section(std::string title, std::string caption, std::vector<Chart> charts) {
  Section section{std::move(title)};
  if (charts.empty()) return section;
  section.blocks.emplace_back(Note{"", std::move(caption), Tone::muted});
  add_charts(section, std::move(charts), most_page_charts);
  return section;
}

void charts_page(Report& report) {
  const Matrix& matrix = report.matrix;
  std::vector<Chart> by_level;
  for (const Level& level : matrix.levels) {
    gather(by_level, sweep_figure(matrix, level));
    if (matrix.levels.size() == 1) gather(by_level, bar_figure(matrix, level));
  }
  share_y_scales(by_level);
  std::vector<Chart> percentiles = percentile_charts(matrix);
  share_y_scales(percentiles);
  std::vector<Chart> side_by_side;
  if (matrix.levels.size() > 1) {
    gather(side_by_side, levels_sweep_figure(matrix));
    gather(side_by_side, levels_bar_figure(matrix));
  }
  const std::string means = "Whiskers are 95% intervals of the mean over the runs.";
  report.add(chart_section("Tasks", means, std::move(by_level)));
  report.add(chart_section("Levels side by side", means, std::move(side_by_side)));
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

void add_figure(Section& sheet, ChartedTable figure) {
  if (figure.table.rows.empty()) return;
  sheet.blocks.emplace_back(std::move(figure.table));
  add_charts(sheet, std::move(figure.charts), most_sheet_charts);
}

void chart_sheets(Report& report) {
  const Matrix& matrix = report.matrix;
  for (const Level& level : matrix.levels) {
    Section& sheet = report.add(level.name);
    add_figure(sheet, sweep_figure(matrix, level));
    add_figure(sheet, bar_figure(matrix, level));
  }
  if (matrix.levels.size() < 2) return;
  Section& sheet = report.add("Side by side");
  add_figure(sheet, levels_sweep_figure(matrix));
  add_figure(sheet, levels_bar_figure(matrix));
}

}  // namespace

const SectionKind charts_section{has_cells, nullptr, charts_page, chart_sheets};

}  // namespace pgconc::report
