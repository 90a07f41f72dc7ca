#pragma once

#include "pgconc/analysis/requirements.hpp"

namespace pgconc::analysis {

/// Whether the server got through the arrivals as they came. A closed loop always does.
bool keeps_up(const Cell& cell);

/// Why the cell's load is beyond the capacity, as in "p99<50ms (61.2 ms)"; empty if it is not.
std::string shortfall_of(const Cell& cell, const std::vector<Requirement>& requirements);

/// Says for each search for capacity what gave way, once the cells have their findings.
void explain_capacities(results::Results& results, const std::vector<Requirement>& requirements);

/// The cells of one such search, the lowest load first.
Cells cells_of_search(const results::Results& results, const results::Tuning& tuning);

bool has_capacity_search(const results::Results& results);

}  // namespace pgconc::analysis
