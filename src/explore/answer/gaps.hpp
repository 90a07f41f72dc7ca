#pragma once

#include "../search/search.hpp"
#include "../server/script_player.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// Adds each script of which the search can say nothing at one of `levels`, and each such check.
void add_gaps(const std::vector<Assignment>& levels, const ScriptPlayer& player, const Judge& judge,
              const Search& search, results::Exploration& exploration);

}  // namespace pgconc::explore
