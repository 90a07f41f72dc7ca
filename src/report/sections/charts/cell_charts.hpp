#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// Charts of the headline measures.
namespace pgconc::report {

/// Charts, and the table that they are drawn from. Where a cell has no number the table has an
/// empty field, since spreadsheets plot text as zero.
struct Figure {
  Table table;
  std::vector<Chart> charts;
};

/// A level's tasks along the sweep. The table has every measure.
Figure sweep_figure(const Matrix& matrix, const Level& level);

/// A bar for each of a level's unswept cells. The table has every measure.
Figure bar_figure(const Matrix& matrix, const Level& level);

/// For each task, its levels along the sweep.
Figure levels_sweep_figure(const Matrix& matrix);

/// For each unswept task, a bar for each level.
Figure levels_bar_figure(const Matrix& matrix);

/// Follows each column that has intervals with one of their margins, for formats in which a field
/// holds a single number.
Table with_margin_columns(const Table& table);

}  // namespace pgconc::report
