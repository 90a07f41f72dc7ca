#include <fmt/core.h>

#include "../../model/chart_scales.hpp"
#include "../../model/labels.hpp"
#include "summary.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

double greatest_cost(const Report& report, const Cells& cells) {
  double greatest = 1;
  for (const analysis::Match& match : report.ratios.of(cells))
    greatest = std::max(greatest, cost_of(match));
  return greatest;
}

/// The cells at the sweep's value where a level costs the most, or else at its last.
Cells at_one_value(const Report& report) {
  const Matrix& matrix = report.matrix;
  Cells chosen = matrix.cells;
  double greatest = 0;
  for (const plan::AxisValue& value : values_of(matrix.cells, matrix.sweep)) {
    const Cells there = cells_where(matrix.cells, [&](const Cell& cell) {
      return plan::is_null(cell.conditions[matrix.sweep]) || cell.conditions[matrix.sweep] == value;
    });
    if (const double cost = greatest_cost(report, there); cost >= greatest) {
      greatest = cost;
      chosen = there;
    }
  }
  return chosen;
}

std::string words_for(const Report& report, const Cell* cell) {
  if (cell != nullptr && !cell->checks_pass()) return "check failed";
  if (cell != nullptr && cell->summary.anomalies > 0) return "anomalies";
  const Matches own = report.ratios.of({cell});
  return own.empty() ? "" : clear_words(own[0]);
}

/// A group of bars for each line, and in it a bar for each of `names`.
ChartedTable bars_of(const Report& report, const Measure& measure, const std::vector<Line>& lines,
                     const Strings& axes, const Strings& names) {
  Strings titles;
  for (const std::string& axis : axes) titles.push_back(axis_title(axis));
  ChartedTable figure{{"", {{join(titles, ", ")}}}};
  Table& table = figure.table;
  for (const std::string& name : names) table.columns.push_back({name, true});
  for (const Line& line : lines) {
    std::vector<Field>& row =
        table.rows.emplace_back(1, text_field(describe_shared({line.first}, axes)));
    for (const Cell* cell : line.cells) row.push_back(plottable(measure, cell));
  }
  add_bars(figure, "", measure, 1, names.size());
  figure.charts.resize(std::min<std::size_t>(figure.charts.size(), 1));
  for (std::size_t i = 0; i < names.size(); ++i) {
    Strings remarks;
    for (const Line& line : lines) remarks.push_back(words_for(report, line.cells[i]));
    if (join(remarks, "").empty()) continue;
    table.columns.push_back({names.size() > 1 ? names[i] + ": change" : "change"});
    for (std::size_t row = 0; row < lines.size(); ++row) {
      table.rows[row].push_back(text_field(remarks[row]));
      for (Chart& chart : figure.charts) {
        std::vector<std::optional<Point>>& points = chart.series[i].points;
        if (row < points.size() && points[row]) points[row]->remark = remarks[row];
      }
    }
  }
  return figure;
}

ChartedTable along_sweep(const Matrix& matrix, const Measure& measure, const Strings& axes) {
  SweepFigure sweep(matrix, matrix.cells, {axes.size() == 1 ? axes[0] : "cell"});
  const std::vector<Line> lines = pivot(matrix.cells, axes, matrix.sweep, sweep.values);
  for (const Line& line : lines)
    sweep.add_row({describe_shared({line.first}, axes)}, measure, line);
  sweep.add_charts("", measure, lines.size());
  return std::move(sweep.figure);
}

ChartedTable tasks_by_levels(const Report& report, const Measure& measure, const Cells& cells) {
  const LabelValues levels = values_of(cells, plan::isolation_axis);
  Strings axes = differing_axes(cells, report.matrix.row_axes);
  if (axes.empty() || !contains(report.matrix.axes, plan::isolation_axis)) {
    if (axes.empty()) axes = {std::string(plan::isolation_axis)};
    std::vector<Line> lines;
    for (const Cell* cell : cells) lines.push_back({cell, {cell}});
    return bars_of(report, measure, lines, axes, {std::string(measure.header)});
  }
  std::vector<Line> lines = pivot(cells, axes, plan::isolation_axis, levels);
  sort_by(lines, [&](const Line& each) { return -greatest_cost(report, each.cells); });
  return bars_of(report, measure, lines, axes, level_names(cells));
}

}  // namespace

ChartedTable lead_figure(const Report& report) {
  const Matrix& matrix = report.matrix;
  if (matrix.cells.empty()) return {};
  if (std::optional<ChartedTable> own = own_lead(matrix)) return std::move(*own);
  const Measure& measure = deciding_measure(matrix.cells);
  Strings line_axes = differing_axes(matrix.cells, without_axis(matrix.axes, matrix.sweep));
  if (line_axes.empty()) line_axes = {std::string(plan::task_axis)};
  const auto is_unswept = [&](const Cell& cell) {
    return plan::is_null(cell.conditions[matrix.sweep]);
  };
  const bool shows_sweep =
      !any_cell(matrix.cells, is_unswept) && group_by(matrix.cells, line_axes).size() <= most_lines;
  const Cells cells = shows_sweep ? matrix.cells : at_one_value(report);
  ChartedTable figure = shows_sweep ? along_sweep(matrix, measure, line_axes)
                                    : tasks_by_levels(report, measure, cells);
  Strings axes = with_level(matrix.axes);
  // A task outside the sweep does not keep the title from naming the value that the others share.
  const Cells swept = cells_where(cells, [&](const Cell& cell) { return !is_unswept(cell); });
  Strings shared = {describe_shared(cells, without_axis(axes, matrix.sweep)),
                    swept.empty() ? "" : describe_shared(swept, {matrix.sweep})};
  shared.erase(std::remove(shared.begin(), shared.end(), ""), shared.end());
  figure.table.title =
      join(shared, ", ") + (shared.empty() ? "" : ": ") + title_with_direction(measure);
  for (Chart& chart : figure.charts) {
    chart.title = figure.table.title;
    if (const std::size_t rows = figure.table.rows.size();
        !shows_sweep && rows > chart.labels.size())
      chart.title += fmt::format(", the first {} of {}", chart.labels.size(), rows);
  }
  return figure;
}

}  // namespace pgconc::report
