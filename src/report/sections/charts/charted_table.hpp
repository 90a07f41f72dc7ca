#pragma once

#include "../../model/measures.hpp"

/// Charts that are drawn from a table, so that a workbook can tie them to its cells.
namespace pgconc::report {

/// Where a cell has no number the table has an empty field, since spreadsheets plot text as zero.
struct ChartedTable {
  Table table;
  std::vector<Chart> charts;
};

/// The measure of a cell, or an empty field.
Field plottable(const Measure& measure, const Cell* cell);

/// Adds a row of `measure` for each line that `cells` make along `values` of the sweep. `axes` name
/// the lines, under `heading`. With a `subject` for their titles, it also adds charts of those
/// rows.
void add_lines(ChartedTable& figure, const Matrix& matrix, const LabelValues& values,
               const Measure& measure, const Cells& cells, const Strings& axes,
               const std::string& heading, const std::optional<std::string>& subject);

/// Charts `count` columns from `first_column` as bars, with a group for each row.
void add_bars(ChartedTable& figure, const std::string& subject, const Measure& measure,
              std::size_t first_column, std::size_t count);

/// These are for formats in which a field holds a single number. The first follows each column
/// that has intervals with one of their margins. The second has the margins alone, or no rows.
Table with_margin_columns(const Table& table);
Table margins_of(const Table& table);
/// For one page: the margins beside the figures, or below them where the chart needs whole rows.
Blocks with_margins(ChartedTable figure);

}  // namespace pgconc::report
