#pragma once

#include "charted_table.hpp"

/// Charts of the headline measures.
namespace pgconc::report {

/// A level's tasks along the sweep: a table for each measure, and one for its margins.
std::vector<ChartedTable> sweep_figures(const Matrix& matrix, const Level& level);

/// A bar for each of a level's unswept cells. The table has every measure.
ChartedTable bar_figure(const Matrix& matrix, const Level& level);

/// For each task and headline measure, its levels along the sweep.
std::vector<ChartedTable> levels_sweep_figures(const Matrix& matrix);

/// For each unswept task, a bar for each level.
ChartedTable levels_bar_figure(const Matrix& matrix);

}  // namespace pgconc::report
