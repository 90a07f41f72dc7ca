#include "../model/chart_scales.hpp"
#include "../sections/charts/cell_charts.hpp"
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
#include "tidy.hpp"
#include "views.hpp"

namespace pgconc::report {
namespace {

/// Of one table. Spreadsheet programs take a good part of a second to load each.
constexpr std::size_t most_sheet_charts = 24;

void add_figure(Section& sheet, ChartedTable figure) {
  if (figure.table.rows.empty()) return;
  sheet.blocks.emplace_back(std::move(figure.table));
  add_charts(sheet, std::move(figure.charts), most_sheet_charts);
}

Section summary_sheet(const Matrix& matrix) {
  const Footnotes footnotes(matrix);
  Strings axes = matrix.axes;
  add_once(axes, std::string(plan::isolation_axis));
  Section sheet{"Summary"};
  append(sheet, conclusions(matrix));
  sheet.blocks.emplace_back(with_margin_columns(measures_table("", matrix.cells, axes, footnotes)));
  append(sheet, footnotes.notes());
  append(sheet, legend(matrix));
  return sheet;
}

}  // namespace

Document workbook_view(const Matrix& matrix) {
  Document workbook{"pgconc results", header_lines(matrix), {summary_sheet(matrix)}};
  add_order_entry(workbook, matrix, mix_tables(matrix, Detail::full));
  add_assessment(workbook, matrix);
  std::vector<Section>& sheets = workbook.sections;
  for (const Level& level : matrix.levels) {
    sheets.push_back({level.name});
    add_figure(sheets.back(), sweep_figure(matrix, level));
    add_figure(sheets.back(), bar_figure(matrix, level));
  }
  if (matrix.levels.size() > 1) {
    sheets.push_back({"Side by side"});
    add_figure(sheets.back(), levels_sweep_figure(matrix));
    add_figure(sheets.back(), levels_bar_figure(matrix));
  }
  sheets.push_back({"Ratios", level_ratios(matrix, Notation::numbers)});
  sheets.push_back({"Scripts and statements"});
  append(sheets.back(), script_tables(matrix, Detail::full));
  sheets.push_back(waits_sheet(matrix));
  sheets.push_back({"Durability"});
  for (const Table& table : durability_tables(matrix))
    sheets.back().blocks.emplace_back(with_margin_columns(table));
  append(sheets.back(), lag_tables(matrix));
  add_charts(sheets.back(), lag_charts(matrix), most_sheet_charts);
  append(sheets.emplace_back(Section{"Ranks"}), rank_tables(matrix));
  sheets.push_back({"Runs", {tidy_runs(matrix)}});
  sheets.push_back({"Environment", {environment_table(matrix.results)}});
  return workbook;
}

}  // namespace pgconc::report
