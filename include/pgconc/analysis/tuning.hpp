#pragma once

#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {

/// Works out each search's gain, from its fresh runs alone.
void judge_tunings(results::Results& results);

/// Null for no index, or one that a damaged file puts out of range.
const Cell* cell_at(const results::Results& results, std::optional<std::int64_t> index);

/// The winner if it is clearly faster or alone meets the requirements, and otherwise the reference.
/// Null if the search was cut short, or found no capacity.
const Cell* recommended(const results::Results& results, const results::Tuning& tuning);

/// Whether the cell is one of a search's that it does not recommend.
bool is_passed_over(const results::Results& results, const Cell& cell);

}  // namespace pgconc::analysis
