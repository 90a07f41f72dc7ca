#include "charted_table.hpp"

#include <fmt/core.h>

#include <cmath>

#include "../../model/chart_scales.hpp"
#include "../../model/labels.hpp"
#include "../../model/value_formats.hpp"

namespace pgconc::report {
namespace {

Field margin_field(const Field& field) {
  if (!field.ci95) return {};
  const double margin = (field.ci95->high - field.ci95->low) / 2;
  return {with_commas(margin, field.decimals), margin, field.decimals, Tone::muted};
}

bool has_interval(const Field& field) {
  return field.ci95.has_value();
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
      const Field& field = table.rows[source.first_row + down][source.first_column + across];
      series.points.emplace_back();
      if (field.number) series.points.back() = Point{*field.number, field.ci95};
    }
  }
  choose_y_scale(chart);
  if (is_worth_drawing(chart)) figure.charts.push_back(std::move(chart));
}

}  // namespace

Field plottable(const Measure& measure, const results::Cell* cell) {
  Field field = marked_field(measure, cell);
  return field.number ? field : Field();
}

SweepFigure::SweepFigure(const Matrix& matrix, const Cells& cells, const Strings& labels)
    : values(values_of(cells, matrix.sweep)) {
  figure.table = labelled_table("", labels);
  empty_.x_title = axis_title(matrix.sweep);
  for (const plan::AxisValue& value : values) {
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

void SweepFigure::add_row(const Strings& labels, const Measure& measure, const Line& line) {
  figure.table.title = measure.header;
  std::vector<Field>& row = figure.table.rows.emplace_back();
  for (const std::string& label : labels) row.push_back(text_field(label));
  for (const results::Cell* cell : line.cells) row.push_back(plottable(measure, cell));
}

void SweepFigure::add_charts(const std::string& subject, const Measure& measure,
                             std::size_t count) {
  const std::size_t labels = figure.table.label_columns;
  const std::size_t each = lines_in_each_chart(count);
  for (std::size_t first = 0; first < count; first += each) {
    Chart chart = empty_;
    chart.title = fmt::format("{}: {} by {}{}", subject, measure.header, chart.x_title,
                              piece_suffix(first, each, count));
    chart.y_title = measure.header;
    chart.source = {true, figure.table.rows.size() - count + first, labels, labels - 1};
    plot(figure, std::move(chart), std::min(each, count - first));
  }
}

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

}  // namespace pgconc::report
