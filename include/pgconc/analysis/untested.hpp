#pragma once

#include "pgconc/analysis/reading.hpp"

/// The one place that decides what a benchmark did not test. The first lines of a report, standard
/// error, the gate and the exit status all follow `Cell::untested`.
namespace pgconc::analysis {

/// Fills `untested` of each cell. Needs the results' requirements, and the answers to them.
void mark_untested(results::Results& results);

/// "found no rows in pay.sql", if a script's updates never found one, or none of its statements
/// did. Otherwise empty.
std::string found_no_rows(const Cell& cell);

}  // namespace pgconc::analysis
