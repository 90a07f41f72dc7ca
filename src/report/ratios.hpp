#pragma once

#include "matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// The levels side by side, as ratios to the weakest, and a note on how to read them.
/// Empty unless some cells differ in their level alone.
std::vector<Block> level_ratios(const Matrix& matrix);

/// For each level but the weakest, how many of those ratios are clear, and the extremes.
std::vector<Note> ratio_ranges(const Matrix& matrix);

}  // namespace pgconc::report
