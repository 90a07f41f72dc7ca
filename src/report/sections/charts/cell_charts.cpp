// Charts of the headline measures.

#include "../sections.hpp"

namespace pgconc::report {
namespace {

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

/// The table has every measure.
ChartedTable bar_figure(const Matrix& matrix, const Cells& cells, const std::string& subject) {
  TableBuilder table;
  const Measures measures = measures_of(cells);
  for (const Cell* cell : cells) {
    table.start_row();
    table.label("task", describe_shared({cell}, matrix.row_axes));
    for (const Measure* measure : measures)
      measure->add_to(table, measure->numeric ? plottable(*measure, cell) : measure->field(cell));
    table.text("check", check_field({cell}));
  }
  ChartedTable figure{with_margin_columns(table.finish())};
  const Strings headers = mapped(figure.table.columns, &Column::header);
  for (const Measure* measure : headlines_of(cells)) {
    if (const std::size_t column = position_in(headers, measure->header); column < headers.size())
      add_bars(figure, subject, *measure, column, 1);
  }
  return figure;
}

ChartedTable levels_bar_figure(const Matrix& matrix, const Cells& cells) {
  const Strings names = level_names(cells);
  const Measures measures = headlines_of(cells);
  TableBuilder table;
  for (const Line& line : pivot(cells, matrix.row_axes, plan::isolation_axis,
                                values_of(cells, plan::isolation_axis))) {
    table.start_row();
    table.label("task", describe_shared({line.first}, matrix.row_axes));
    for (const Measure* measure : measures) {
      for (std::size_t i = 0; i < names.size(); ++i)
        table.number(names[i] + ", " + std::string(measure->header),
                     plottable(*measure, line.cells[i]));
    }
  }
  ChartedTable figure{table.finish()};
  for (std::size_t i = 0; i < measures.size(); ++i)
    add_bars(figure, "levels side by side", *measures[i], 1 + i * names.size(), names.size());
  return figure;
}

}  // namespace

std::vector<ChartedTable> sweep_figures(const Matrix& matrix, const Level& level) {
  std::vector<ChartedTable> figures;
  const Strings panel_axes = choose_panel_axes(level.swept, matrix.row_axes);
  const auto headlines = mapped(headlines_of(level.swept), &Measure::header);
  for (const Measure* measure : filtered(measures_of(level.swept), &Measure::numeric)) {
    ChartedTable figure;
    for (const Cells& panel : group_by(level.swept, panel_axes)) {
      const std::string subject =
          join_given({level.name, describe_shared(panel, panel_axes)}, ", ");
      add_lines(figure, matrix, values_of(level.swept, matrix.sweep), *measure, panel,
                matrix.row_axes, "task",
                contains(headlines, measure->header) ? std::optional(subject) : std::nullopt);
    }
    figures.insert(figures.end(), {figure, {margins_of(figure.table)}});
  }
  return figures;
}

std::vector<ChartedTable> level_figures(const Matrix& matrix, const Level& level) {
  std::vector<ChartedTable> figures = sweep_figures(matrix, level);
  figures.push_back(bar_figure(matrix, level.unswept, level.name));
  return figures;
}

std::vector<ChartedTable> figures_across_levels(const Matrix& matrix) {
  if (matrix.levels.size() < 2) return {};
  Cells swept;
  Cells unswept;
  for (const Level& level : matrix.levels) {
    append(swept, level.swept);
    append(unswept, level.unswept);
  }
  const LabelValues values = values_of(swept, matrix.sweep);
  std::vector<ChartedTable> figures;
  for (const Cells& task : group_by(swept, matrix.row_axes)) {
    const std::string name = describe_shared(task, matrix.row_axes);
    for (const Measure* measure : headlines_of(task)) {
      ChartedTable& figure = figures.emplace_back();
      add_lines(figure, matrix, values, *measure, task, only_level,
                axis_title(plan::isolation_axis), name);
      figure.table.title.insert(0, name + ": ");
    }
  }
  figures.push_back(levels_bar_figure(matrix, unswept));
  return figures;
}

}  // namespace pgconc::report
