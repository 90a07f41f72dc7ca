#pragma once

#include "pgconc/report/document.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::report {

/// What the cells did not test, with one note for the cells that lack the same. With `is_brief`,
/// only the first few.
std::vector<Note> gap_notes(const results::Results& results, bool is_brief);

}  // namespace pgconc::report
