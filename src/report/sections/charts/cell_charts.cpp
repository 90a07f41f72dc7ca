#include "cell_charts.hpp"

#include <fmt/core.h>

#include <map>

#include "../../model/labels.hpp"
#include "../../model/measures.hpp"
#include "../../model/value_formats.hpp"

namespace pgconc::report {
namespace {

bool is_among(const Measures& measures, const Measure& measure) {
  return any_of(measures, [&](const Measure* other) { return other->header == measure.header; });
}

/// Lines that differ in two ways are hard to read in one chart, so the axis with the fewest values
/// gives each of them a panel. It must apply to every cell.
Strings choose_panel_axes(const Cells& cells, const Strings& row_axes) {
  std::multimap<std::size_t, std::string> by_size;
  for (const std::string& axis : row_axes) {
    const std::size_t size = values_of(cells, axis).size();
    if (size > 1 && size == group_by(cells, {axis}).size()) by_size.emplace(size, axis);
  }
  return by_size.size() > 1 ? Strings{by_size.begin()->second} : Strings();
}

Cells cells_of_levels(const Matrix& matrix, Cells Level::*part) {
  Cells cells;
  for (const Level& level : matrix.levels) {
    cells.insert(cells.end(), (level.*part).begin(), (level.*part).end());
  }
  return cells;
}

}  // namespace

std::vector<ChartedTable> sweep_figures(const Matrix& matrix, const Level& level) {
  std::vector<ChartedTable> figures;
  const Strings panel_axes = choose_panel_axes(level.swept, matrix.row_axes);
  for (const Measure* measure : measures_of(level.swept)) {
    if (!measure->numeric) continue;
    SweepFigure sweep(matrix, level.swept, {"task"});
    for (const Cells& panel : group_by(level.swept, panel_axes)) {
      const std::vector<Line> lines = pivot(panel, matrix.row_axes, matrix.sweep, sweep.values);
      for (const Line& line : lines) {
        sweep.add_row({describe_shared({line.first}, matrix.row_axes)}, *measure, line);
      }
      if (is_among(headlines_of(level.swept), *measure)) {
        const std::string shared = describe_shared(panel, panel_axes);
        sweep.add_charts(level.name + (shared.empty() ? "" : ", " + shared), *measure,
                         lines.size());
      }
    }
    Table margins = margins_of(sweep.figure.table);
    figures.push_back(std::move(sweep.figure));
    figures.push_back({std::move(margins)});
  }
  return figures;
}

ChartedTable bar_figure(const Matrix& matrix, const Level& level) {
  Table table = labelled_table("", {"task"});
  const Measures measures = measures_of(level.unswept);
  for (const Measure* measure : measures) {
    table.columns.push_back({std::string(measure->header), measure->numeric});
  }
  table.columns.push_back({"check"});
  for (const results::Cell* cell : level.unswept) {
    std::vector<Field>& row = table.rows.emplace_back();
    row.push_back(text_field(describe_shared({cell}, matrix.row_axes)));
    for (const Measure* measure : measures) {
      row.push_back(measure->numeric ? plottable(*measure, cell) : measure->field(cell));
    }
    row.push_back(check_field({cell}));
  }
  ChartedTable figure{with_margin_columns(table)};
  for (const Measure* measure : headlines_of(level.unswept)) {
    for (std::size_t column = 0; column < figure.table.columns.size(); ++column) {
      if (figure.table.columns[column].header != measure->header) continue;
      add_bars(figure, level.name, *measure, column, 1);
    }
  }
  return figure;
}

std::vector<ChartedTable> levels_sweep_figures(const Matrix& matrix) {
  const Cells cells = cells_of_levels(matrix, &Level::swept);
  const std::string isolation(plan::isolation_axis);
  std::vector<ChartedTable> figures;
  for (const Cells& task : group_by(cells, matrix.row_axes)) {
    const std::string name = describe_shared(task, matrix.row_axes);
    for (const Measure* measure : headlines_of(task)) {
      SweepFigure sweep(matrix, cells, {isolation});
      const std::vector<Line> lines = pivot(task, {isolation}, matrix.sweep, sweep.values);
      for (const Line& line : lines)
        sweep.add_row({describe_shared({line.first}, {isolation})}, *measure, line);
      sweep.add_charts(name, *measure, lines.size());
      sweep.figure.table.title.insert(0, name + ": ");
      figures.push_back(std::move(sweep.figure));
    }
  }
  return figures;
}

ChartedTable levels_bar_figure(const Matrix& matrix) {
  const Cells cells = cells_of_levels(matrix, &Level::unswept);
  const LabelValues levels = values_of(cells, plan::isolation_axis);
  const std::vector<Line> lines = pivot(cells, matrix.row_axes, plan::isolation_axis, levels);
  ChartedTable figure{labelled_table("", {"task"})};
  for (const Line& line : lines) {
    figure.table.rows.push_back({text_field(describe_shared({line.first}, matrix.row_axes))});
  }
  for (const Measure* measure : headlines_of(cells)) {
    const std::size_t first_column = figure.table.columns.size();
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const std::string name = axis_phrase(plan::isolation_axis, levels[level]);
      figure.table.columns.push_back({fmt::format("{}, {}", name, measure->header), true});
      for (std::size_t row = 0; row < lines.size(); ++row) {
        figure.table.rows[row].push_back(plottable(*measure, lines[row].cells[level]));
      }
    }
    add_bars(figure, "levels side by side", *measure, first_column, levels.size());
  }
  return figure;
}

}  // namespace pgconc::report
