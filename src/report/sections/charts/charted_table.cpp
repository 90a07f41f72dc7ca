#include "charted_table.hpp"

#include <fmt/core.h>

#include <cmath>

#include "../../model/chart_scales.hpp"

namespace pgconc::report {
namespace {

bool has_interval(const Field& field) {
  return field.ci95.has_value();
}

Chart chart_along(const std::string& sweep, const LabelValues& values) {
  Chart chart{Chart::Kind::lines, "", axis_title(sweep)};
  std::vector<double>& x = chart.x;
  for (const plan::AxisValue& value : values) {
    chart.labels.push_back(axis_field(sweep, value).text);
    if (const auto number = plan::to_number(value); number && !is_uncapped(sweep, value))
      x.push_back(*number);
  }
  if (x.size() < values.size() || values.size() < 2) {
    chart.kind = Chart::Kind::bars;
    x.clear();
  } else if (x.size() > 2 && x[0] > 0) {
    // Whichever scale spaces the values the more evenly.
    chart.log_x = x[(x.size() - 1) / 2] <= 1.2 * std::sqrt(x[0] * x.back()) && x.back() >= 8 * x[0];
  }
  return chart;
}

/// Fills a chart that has its labels and source with `count` series.
void plot(ChartedTable& figure, Chart chart, std::size_t count) {
  const Chart::Source source = chart.source.value();
  const Table& table = figure.table;
  for (std::size_t i = 0; i < count; ++i) {
    Series& series = chart.series.emplace_back();
    series.name = source.series_in_rows ? table.rows[source.first_row + i][source.name_column].text
                                        : table.columns[source.first_column + i].header;
    for (std::size_t at = 0; at < chart.labels.size(); ++at) {
      const auto [down, across] = source.series_in_rows ? std::pair(i, at) : std::pair(at, i);
      series.points.push_back(
          point_of(table.rows[source.first_row + down][source.first_column + across]));
    }
  }
  choose_y_scale(chart);
  if (is_worth_drawing(chart)) figure.charts.push_back(std::move(chart));
}

}  // namespace

Field plottable(const Measure& measure, const Cell* cell) {
  Field field = marked_field(measure, cell);
  return field.number ? field : Field();
}

void add_lines(ChartedTable& figure, const Matrix& matrix, const LabelValues& values,
               const Measure& measure, const Cells& cells, const Strings& axes,
               const std::string& heading, const std::optional<std::string>& subject) {
  Table& table = figure.table;
  table.title = measure.header;
  table.columns = {{heading}};
  for (const auto& value : values)
    table.columns.push_back({axis_phrase(matrix.sweep, value), true});
  const std::size_t start = table.rows.size();
  for (const Line& line : pivot(cells, axes, matrix.sweep, values)) {
    std::vector<Field>& row =
        table.rows.emplace_back(1, text_field(describe_shared({line.first}, axes)));
    for (const Cell* cell : line.cells) row.push_back(plottable(measure, cell));
  }
  const std::size_t count = table.rows.size() - start;
  const std::size_t each = lines_in_each_chart(count);
  for (std::size_t first = 0; subject && first < count; first += each) {
    Chart chart = chart_along(matrix.sweep, values);
    chart.title = fmt::format("{}: {} by {}{}", *subject, measure.header, chart.x_title,
                              piece_suffix(first, each, count));
    chart.y_title = measure.header;
    chart.source = {true, start + first, 1, 0};
    plot(figure, std::move(chart), std::min(each, count - first));
  }
}

void add_bars(ChartedTable& figure, const std::string& subject, const Measure& measure,
              std::size_t first_column, std::size_t count) {
  const std::size_t rows = figure.table.rows.size();
  for (std::size_t first = 0; first < rows; first += most_bar_groups) {
    const std::string name(measure.header);
    Chart chart{Chart::Kind::bars,
                subject + ": " + name + piece_suffix(first, most_bar_groups, rows), "", name};
    for (std::size_t row = first; row < std::min(rows, first + most_bar_groups); ++row) {
      chart.labels.push_back(figure.table.rows[row][0].text);
    }
    chart.source = {false, first, first_column, 0};
    plot(figure, std::move(chart), count);
  }
}

Table with_margin_columns(const Table& table) {
  Table wider{
      table.title, {}, std::vector<std::vector<Field>>(table.rows.size()), table.label_columns};
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const bool any = any_of(table.rows, [&](const auto& row) { return has_interval(row[column]); });
    wider.columns.push_back(table.columns[column]);
    if (any) wider.columns.push_back({table.columns[column].header + " ± (95%)", true});
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      wider.rows[row].push_back(table.rows[row][column]);
      if (any) wider.rows[row].push_back(margin_field(table.rows[row][column]));
    }
  }
  return wider;
}

Table margins_of(const Table& table) {
  Table margins{table.title + " ± (95%)", table.columns, {}, table.label_columns};
  for (std::vector<Field> row : table.rows) {
    if (none_of(row, has_interval)) continue;
    for (std::size_t at = table.label_columns; at < row.size(); ++at)
      row[at] = margin_field(row[at]);
    margins.rows.push_back(std::move(row));
  }
  return margins;
}

Blocks with_margins(ChartedTable figure) {
  Table& table = figure.table;
  if (const std::size_t rows = table.rows.size(); rows > most_bar_groups) {
    table.title += fmt::format(", the first {} of {}", most_bar_groups, rows);
    table.rows.resize(most_bar_groups);
  }
  Table wider = with_margin_columns(table);
  // Narrow columns leave the print larger.
  for (Column& column : wider.columns) {
    if (ends_with(column.header, "± (95%)")) column.header = "± (95%)";
  }
  bool fits_beside = true;
  for (Chart& chart : figure.charts) {
    if (!chart.source) continue;
    fits_beside = !chart.source->series_in_rows &&
                  (chart.series.size() == 1 ||
                   wider.columns.size() == table.columns.size() + chart.series.size());
    if (fits_beside) chart.source->column_step = 2;
  }
  const Table margins = margins_of(table);
  return gathered(Blocks{fits_beside ? wider : table}, figure.charts,
                  fits_beside || margins.rows.empty() ? Blocks() : Blocks{margins});
}

}  // namespace pgconc::report
