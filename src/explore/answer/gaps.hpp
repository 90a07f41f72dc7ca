#pragma once

#include "../search/search.hpp"
#include "../server/scripts.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// For each operation, those that it has not met at the lowest level at which there are any. Counts
/// the pairs.
Strings lack_of_time(const std::vector<Assignment>& levels, const Mix& mix, const Search& search,
                     results::Exploration& exploration);

/// Names those of several transactions that race at the highest level, if no level is safe.
void add_missing_transactions(const Assignment& highest, const Mix& mix, const Search& search,
                              results::Exploration& exploration);

/// Adds each script of which the search can say nothing at one of `levels`, each such check, and
/// the migration if it is one too. Counts the pairs.
void add_gaps(const std::vector<Assignment>& levels, const Scripts& scripts,
              const Experience& experience, const Search& search,
              results::Exploration& exploration);

}  // namespace pgconc::explore
