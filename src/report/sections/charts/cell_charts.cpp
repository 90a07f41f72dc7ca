#include "cell_charts.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "../../formats/palette.hpp"
#include "../../model/chart_scales.hpp"
#include "../../model/labels.hpp"
#include "../../model/measures.hpp"
#include "../../model/value_formats.hpp"

namespace pgconc::report {
namespace {

constexpr std::size_t most_bar_groups = 24;

Field plottable(const Measure& measure, const results::Cell* cell) {
  Field field = marked_field(measure, cell);
  return field.number ? field : Field();
}

Field margin_field(const Field& field) {
  if (!field.ci95) return {};
  const double margin = (field.ci95->high - field.ci95->low) / 2;
  return {with_commas(margin, field.decimals), margin, field.decimals, Tone::muted};
}

bool has_interval(const Field& field) {
  return field.ci95.has_value();
}

/// Fills a chart that has its labels and source with `count` series. Drops one with no points.
void plot(ChartedTable& figure, Chart chart, std::size_t count) {
  const Chart::Source source = chart.source.value();
  const Table& table = figure.table;
  bool any_point = false;
  for (std::size_t i = 0; i < count; ++i) {
    Series& series = chart.series.emplace_back();
    series.name = source.series_in_rows ? table.rows[source.first_row + i][source.name_column].text
                                        : table.columns[source.first_column + i].header;
    for (std::size_t at = 0; at < chart.labels.size(); ++at) {
      const auto [down, across] = source.series_in_rows ? std::pair(i, at) : std::pair(at, i);
      const Field& field = table.rows[source.first_row + down][source.first_column + across];
      series.points.emplace_back();
      if (field.number) series.points.back() = Point{*field.number, field.ci95};
      any_point = any_point || field.number;
    }
  }
  choose_y_scale(chart);
  if (any_point) figure.charts.push_back(std::move(chart));
}

/// Builds a table with the sweep across, and charts of runs of its rows.
class SweepFigure {
 public:
  SweepFigure(const Matrix& matrix, const Cells& cells, const Strings& labels)
      : values(values_of(cells, matrix.sweep)) {
    figure.table = labelled_table("", labels);
    empty_.x_title = axis_title(matrix.sweep);
    for (const plan::Value& value : values) {
      figure.table.columns.push_back({axis_phrase(matrix.sweep, value), true});
      empty_.labels.push_back(axis_field(matrix.sweep, value).text);
      if (is_uncapped(matrix.sweep, value)) continue;
      if (const std::optional<double> number = plan::to_number(value)) empty_.x.push_back(*number);
    }
    if (empty_.x.size() < values.size() || values.size() < 2) {
      empty_.kind = Chart::Kind::bars;
      empty_.x.clear();
    } else if (empty_.x.size() > 2 && empty_.x[0] > 0) {
      // Whichever scale spaces the values the more evenly.
      const double middle = empty_.x[(empty_.x.size() - 1) / 2];
      empty_.log_x = middle <= 1.2 * std::sqrt(empty_.x.front() * empty_.x.back()) &&
                     empty_.x.back() >= 8 * empty_.x.front();
    }
  }

  void add_row(const Strings& labels, const Measure& measure, const Line& line) {
    std::vector<Field>& row = figure.table.rows.emplace_back();
    for (const std::string& label : labels) row.push_back(text_field(label));
    row.push_back(text_field(std::string(measure.header)));
    for (const results::Cell* cell : line.cells) row.push_back(plottable(measure, cell));
  }

  /// Charts the last `count` rows, named by the label before the measure's.
  void add_charts(const std::string& subject, const Measure& measure, std::size_t count) {
    const std::size_t labels = figure.table.label_columns;
    for (std::size_t first = 0; first < count; first += most_series) {
      Chart chart = empty_;
      chart.title = fmt::format("{}: {} by {}{}", subject, measure.header, chart.x_title,
                                piece_suffix(first, most_series, count));
      chart.y_title = measure.header;
      chart.source = {true, figure.table.rows.size() - count + first, labels, labels - 2};
      plot(figure, std::move(chart), std::min(most_series, count - first));
    }
  }

  /// Follows the last `count` rows with their margins, if they have any.
  void add_margins(std::size_t count) {
    auto& rows = figure.table.rows;
    const std::size_t labels = figure.table.label_columns;
    for (std::size_t i = rows.size() - count, end = rows.size(); i < end; ++i) {
      std::vector<Field> row = rows[i];
      if (std::none_of(row.begin(), row.end(), has_interval)) continue;
      row[labels - 1].text += " ± (95%)";
      for (std::size_t at = labels; at < row.size(); ++at) row[at] = margin_field(row[at]);
      rows.push_back(std::move(row));
    }
  }

  const Values values;
  ChartedTable figure;

 private:
  Chart empty_;
};

/// Charts `count` columns from `first_column` as bars, with a group for each row.
void add_bars(ChartedTable& figure, const std::string& subject, const Measure& measure,
              std::size_t first_column, std::size_t count) {
  const std::size_t rows = figure.table.rows.size();
  for (std::size_t first = 0; first < rows; first += most_bar_groups) {
    Chart chart;
    chart.kind = Chart::Kind::bars;
    chart.title = fmt::format("{}: {}{}", subject, measure.header,
                              piece_suffix(first, most_bar_groups, rows));
    chart.y_title = measure.header;
    for (std::size_t row = first; row < std::min(rows, first + most_bar_groups); ++row) {
      chart.labels.push_back(figure.table.rows[row][0].text);
    }
    chart.source = {false, first, first_column, 0};
    plot(figure, std::move(chart), count);
  }
}

bool is_among(const Measures& measures, const Measure& measure) {
  return std::any_of(measures.begin(), measures.end(),
                     [&](const Measure* other) { return other->header == measure.header; });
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

ChartedTable sweep_figure(const Matrix& matrix, const Level& level) {
  SweepFigure sweep(matrix, level.swept, {"task", "measure"});
  const Strings panel_axes = choose_panel_axes(level.swept, matrix.row_axes);
  for (const Measure* measure : measures_of(level.swept)) {
    if (!measure->numeric) continue;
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
      sweep.add_margins(lines.size());
    }
  }
  return std::move(sweep.figure);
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

ChartedTable levels_sweep_figure(const Matrix& matrix) {
  const Cells cells = cells_of_levels(matrix, &Level::swept);
  const std::string isolation(plan::isolation_axis);
  SweepFigure sweep(matrix, cells, {"task", isolation, "measure"});
  for (const Cells& task : group_by(cells, matrix.row_axes)) {
    const std::string name = describe_shared(task, matrix.row_axes);
    const std::vector<Line> lines = pivot(task, {isolation}, matrix.sweep, sweep.values);
    for (const Measure* measure : headlines_of(task)) {
      for (const Line& line : lines) {
        sweep.add_row({name, describe_shared({line.first}, {isolation})}, *measure, line);
      }
      sweep.add_charts(name, *measure, lines.size());
    }
  }
  return std::move(sweep.figure);
}

ChartedTable levels_bar_figure(const Matrix& matrix) {
  const Cells cells = cells_of_levels(matrix, &Level::unswept);
  const Values levels = values_of(cells, plan::isolation_axis);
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

Table with_margin_columns(const Table& table) {
  Table wider{
      table.title, {}, std::vector<std::vector<Field>>(table.rows.size()), table.label_columns};
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const bool any = std::any_of(table.rows.begin(), table.rows.end(),
                                 [&](const auto& row) { return has_interval(row[column]); });
    wider.columns.push_back(table.columns[column]);
    if (any) wider.columns.push_back({table.columns[column].header + " ± (95%)", true});
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      wider.rows[row].push_back(table.rows[row][column]);
      if (any) wider.rows[row].push_back(margin_field(table.rows[row][column]));
    }
  }
  return wider;
}

}  // namespace pgconc::report
