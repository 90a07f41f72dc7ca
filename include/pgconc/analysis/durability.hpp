#pragma once

#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {

/// What a crash could lose under the cell's settings and the standbys that it was seen to have.
/// Empty where that is not known.
std::string could_lose(const results::Results& results, const Cell& cell);

/// Fills each cell's `could_lose`, if the plan varies what is durable.
void assess_durability(results::Results& results);

}  // namespace pgconc::analysis
