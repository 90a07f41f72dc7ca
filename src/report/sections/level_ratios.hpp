#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// "3.00× slower", or for a sheet to compute with, 0.33.
enum class Notation { words, numbers };

/// The levels side by side, as `--baseline` compares them with the weakest, and notes on how to
/// read that. Empty unless some cells differ in their level alone.
std::vector<Block> level_ratios(const Matrix& matrix, Notation notation = Notation::words);

/// For each level but the weakest, how many of those ratios are clear, and the extremes.
std::vector<Note> ratio_ranges(const Matrix& matrix);

}  // namespace pgconc::report
