#pragma once

#include "../search/search.hpp"
#include "../server/scripts.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// Adds each script of which the search can say nothing at one of `levels`, each such check, and
/// the migration if it is one too. Counts the pairs.
void add_gaps(const std::vector<Assignment>& levels, const Scripts& scripts,
              const Experience& experience, const Search& search,
              results::Exploration& exploration);

}  // namespace pgconc::explore
