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
Field plottable(const Measure& measure, const results::Cell* cell);

/// Builds a table of one measure with the sweep across, and charts of runs of its rows.
class SweepFigure {
 public:
  /// `labels` head the columns that name a row.
  SweepFigure(const Matrix& matrix, const Cells& cells, const Strings& labels);

  void add_row(const Strings& labels, const Measure& measure, const Line& line);

  /// Charts the last `count` rows, each named by its last label.
  void add_charts(const std::string& subject, const Measure& measure, std::size_t count);

  const LabelValues values;
  ChartedTable figure;

 private:
  Chart empty_;
};

/// Charts `count` columns from `first_column` as bars, with a group for each row.
void add_bars(ChartedTable& figure, const std::string& subject, const Measure& measure,
              std::size_t first_column, std::size_t count);

/// These two are for formats in which a field holds a single number. The first follows each column
/// that has intervals with one of their margins. The second has the margins alone, or no rows.
Table with_margin_columns(const Table& table);
Table margins_of(const Table& table);

}  // namespace pgconc::report
