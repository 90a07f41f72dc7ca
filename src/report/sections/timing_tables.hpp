#pragma once

#include "../model/measures.hpp"
#include "notes/footnotes.hpp"

/// Tables of what was measured.
namespace pgconc::report {

/// Ends each row with its references to notes, unless no row has any.
void add_reference_column(Table& table, const Strings& references);

/// A row for each cell, named by `axes`, and a column for each measure.
Table measures_table(std::string title, const Cells& cells, const Strings& axes,
                     const Footnotes& footnotes);

/// A table with no rows: label columns for `axes`, then a column for each of `values` of `axis`.
Table pivot_table(std::string title, const Strings& axes, std::string_view axis,
                  const LabelValues& values);

/// The tables of one level, as brief as its number of rows calls for.
std::vector<Table> level_tables(const Matrix& matrix, const Level& level,
                                const Footnotes& footnotes);

}  // namespace pgconc::report
