#include <fmt/core.h>

#include "../sections.hpp"
#include "pgconc/analysis/capacity.hpp"

namespace pgconc::report {
namespace {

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
      return !matrix.is_swept(cell) || cell.conditions[matrix.sweep] == value;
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
  const Measures others =
      filtered(measures_of(mapped(lines, &Line::first)), [&](const Measure* other) {
        return other->role != Measure::Role::detail && other->header != measure.header;
      });
  TableBuilder table;
  for (const Line& line : lines) {
    table.start_row();
    table.label(join(mapped(axes, axis_title), ", "), describe_shared({line.first}, axes));
    for (std::size_t i = 0; i < names.size(); ++i)
      table.number(names[i], plottable(measure, line.cells[i]));
    // A single bar leaves room for what explains it.
    for (const Measure* other : names.size() == 1 ? others : Measures())
      other->add_to(table, other->field(line.cells[0]));
    for (std::size_t i = 0; i < names.size(); ++i)
      table.remark(names.size() > 1 ? names[i] + ": change" : "change",
                   text_field(words_for(report, line.cells[i])));
  }
  ChartedTable figure{table.finish()};
  add_bars(figure, "", measure, 1, names.size());
  figure.charts.resize(std::min<std::size_t>(figure.charts.size(), 1));
  for (Chart& chart : figure.charts) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (std::size_t row = 0; row < chart.labels.size(); ++row) {
        if (auto& point = chart.series[i].points[row])
          point->remark = words_for(report, lines[row].cells[i]);
      }
    }
  }
  return figure;
}

ChartedTable tasks_by_levels(const Report& report, const Measure& measure, const Cells& cells) {
  const LabelValues levels = values_of(cells, plan::isolation_axis);
  Strings axes = differing_axes(cells, report.matrix.row_axes);
  if (axes.empty() || !contains(report.matrix.axes, plan::isolation_axis)) {
    const auto lines = mapped(cells, [](const Cell* cell) { return Line{cell, {cell}}; });
    return bars_of(report, measure, lines, axes.empty() ? only_level : axes,
                   {std::string(measure.header)});
  }
  std::vector<Line> lines = pivot(cells, axes, plan::isolation_axis, levels);
  sort_by(lines, [&](const Line& each) { return -greatest_cost(report, each.cells); });
  return bars_of(report, measure, lines, axes, level_names(cells));
}

}  // namespace

ChartedTable lead_figure(const Report& report) {
  const Matrix& matrix = report.matrix;
  if (matrix.cells.empty()) return {};
  if (analysis::has_capacity_search(report.results)) return capacity_lead(matrix);
  const Measure& measure = deciding_measure(matrix.cells);
  Strings axes = differing_axes(matrix.cells, without_axis(matrix.axes, matrix.sweep));
  if (axes.empty()) axes = only_task;
  const auto is_swept = [&](const Cell* cell) { return matrix.is_swept(*cell); };
  const bool shows_sweep =
      all_of(matrix.cells, is_swept) && group_by(matrix.cells, axes).size() <= most_lines;
  const Cells cells = shows_sweep ? matrix.cells : at_one_value(report);
  ChartedTable figure = shows_sweep ? ChartedTable() : tasks_by_levels(report, measure, cells);
  if (shows_sweep) {
    add_lines(figure, matrix, values_of(cells, matrix.sweep), measure, cells, axes,
              axis_title(axes.size() == 1 ? axes[0] : "cell"), "");
  }
  // A task outside the sweep does not keep the title from naming the value that the others share.
  const Cells swept = filtered(cells, is_swept);
  const Strings shared = {
      describe_shared(cells, without_axis(with_level(matrix.axes), matrix.sweep)),
      swept.empty() ? "" : describe_shared(swept, {matrix.sweep})};
  figure.table.title = join_given({join_given(shared, ", "), title_with_direction(measure)}, ": ");
  for (Chart& chart : figure.charts) {
    chart.title = figure.table.title;
    if (const std::size_t rows = figure.table.rows.size();
        !shows_sweep && rows > chart.labels.size())
      chart.title += fmt::format(", the first {} of {}", chart.labels.size(), rows);
  }
  return figure;
}

}  // namespace pgconc::report
