#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// What a report says beside its tables, other than `Footnotes`.
namespace pgconc::report {

/// A sentence for each thing about the cell's runs that has no column of its own.
Strings remarks_on(const results::Results& results, const results::Cell& cell);

/// What the cells did not test, with one note for the cells that lack the same. With `is_brief`,
/// only the first few.
std::vector<Note> gap_notes(const results::Results& results, bool is_brief);

/// How to read the tables.
std::vector<Note> legend(const Matrix& matrix);

/// A line for each simulated network and disk: what was asked for, and what was measured.
std::vector<HeaderLine> simulation_lines(const Cells& cells);

}  // namespace pgconc::report
