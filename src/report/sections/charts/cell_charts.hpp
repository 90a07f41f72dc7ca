#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// Charts of the headline measures.
namespace pgconc::report {

/// Charts, and the table that they are drawn from. Where a cell has no number the table has an
/// empty field, since spreadsheets plot text as zero.
struct ChartedTable {
  Table table;
  std::vector<Chart> charts;
};

/// A level's tasks along the sweep. The table has every measure.
ChartedTable sweep_figure(const Matrix& matrix, const Level& level);

/// A bar for each of a level's unswept cells. The table has every measure.
ChartedTable bar_figure(const Matrix& matrix, const Level& level);

/// For each task, its levels along the sweep.
ChartedTable levels_sweep_figure(const Matrix& matrix);

/// For each unswept task, a bar for each level.
ChartedTable levels_bar_figure(const Matrix& matrix);

/// Follows each column that has intervals with one of their margins, for formats in which a field
/// holds a single number.
Table with_margin_columns(const Table& table);

}  // namespace pgconc::report
