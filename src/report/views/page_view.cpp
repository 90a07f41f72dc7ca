#include <fmt/core.h>

#include "../model/chart_scales.hpp"
#include "../sections/charts/cell_charts.hpp"
#include "../sections/charts/run_charts.hpp"
#include "../sections/criteria.hpp"
#include "../sections/durability.hpp"
#include "../sections/header.hpp"
#include "../sections/level_ratios.hpp"
#include "../sections/notes/legend.hpp"
#include "../sections/order_entry.hpp"
#include "../sections/ranks.hpp"
#include "../sections/script_tables.hpp"
#include "../sections/timing_tables.hpp"
#include "../sections/waits.hpp"
#include "views.hpp"

namespace pgconc::report {
namespace {

/// In one section. More would be slow to load, and nobody would read them.
constexpr std::size_t most_charts = 36;

void gather(std::vector<Chart>& charts, ChartedTable figure) {
  std::move(figure.charts.begin(), figure.charts.end(), std::back_inserter(charts));
}

Section chart_section(std::string title, std::string caption, std::vector<Chart> charts) {
  Section section{std::move(title)};
  if (charts.empty()) return section;
  section.blocks.emplace_back(Note{"", std::move(caption), Tone::muted});
  add_charts(section, std::move(charts), most_charts);
  return section;
}

std::vector<Section> chart_sections(const Matrix& matrix) {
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
  return {
      chart_section("Tasks", means, std::move(by_level)),
      chart_section("Levels side by side", means, std::move(side_by_side)),
      chart_section("Latency",
                    "From when a transaction was due to its end, over all runs. The scale "
                    "stretches the slowest few.",
                    std::move(percentiles)),
      chart_section("Over time", "Each point is the interval that ends there, after the warm-up.",
                    time_charts(matrix)),
      chart_section("Standbys", "How far the standby that was furthest behind trailed the server.",
                    lag_charts(matrix))};
}

Section table_section(const Matrix& matrix, const Footnotes& footnotes) {
  Section section{"Tables"};
  append(section, legend(matrix));
  for (const Level& level : matrix.levels) append(section, level_tables(matrix, level, footnotes));
  append(section, level_ratios(matrix));
  append(section, mix_tables(matrix, Detail::full));
  append(section, script_tables(matrix, Detail::full));
  if (!matrix.sweep.empty()) {
    section.blocks.emplace_back(measures_table("every cell", matrix.cells, matrix.axes, footnotes));
  }
  return section;
}

Section wait_section(const Matrix& matrix) {
  Section section{"Waits"};
  append(section, wait_tables(matrix));
  append(section, counter_tables(matrix));
  append(section, lag_tables(matrix));
  return section;
}

Section sql_section(const results::Results& results) {
  Section section{"SQL"};
  for (const results::Task& task : results.tasks) {
    Strings files;
    for (const results::SourceFile& file : task.files) {
      files.push_back(fmt::format("-- {}\n{}", file.name, trim(file.text)));
    }
    const std::string title =
        task.description.empty() ? task.name : fmt::format("{}: {}", task.name, task.description);
    section.blocks.emplace_back(Listing{title, join(files, "\n\n")});
  }
  return section;
}

}  // namespace

Document page_view(const Matrix& matrix) {
  const Footnotes footnotes(matrix);
  Section findings{"Findings"};
  append(findings, conclusions(matrix));
  append(findings, ratio_ranges(matrix));
  append(findings, durability_tables(matrix));
  append(findings, footnotes.notes());
  Document page{"pgconc report", header_lines(matrix), {std::move(findings)}};
  add_order_entry(page, matrix, {});
  add_assessment(page, matrix);
  for (Section& section : chart_sections(matrix)) page.sections.push_back(std::move(section));
  page.sections.push_back(table_section(matrix, footnotes));
  page.sections.push_back(wait_section(matrix));
  append(page.sections.emplace_back(Section{"Ranks"}), rank_tables(matrix));
  page.sections.push_back(sql_section(matrix.results));
  page.sections.push_back({"Environment", {environment_table(matrix.results)}});
  return page;
}

}  // namespace pgconc::report
