#pragma once

#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {

/// New orders a minute for each warehouse, with keying and think times: what a server that answers
/// at once would reach, and the least that the specification accepts.
inline constexpr double ideal_nopm = 12.86;
inline constexpr double least_nopm = 9;

/// Nothing for a cell of another task.
std::optional<results::OrderEntry> order_entry_of(const Cell& cell);

/// Works out each cell's `order_entry`, and the largest size that each paced sweep sustained.
void assess_order_entry(results::Results& results);

/// The paced cells that have runs or failed, in groups that differ in scale alone, smallest first.
std::vector<Cells> paced_sweeps(const results::Results& results);

}  // namespace pgconc::analysis
