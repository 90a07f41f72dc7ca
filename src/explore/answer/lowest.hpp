#pragma once

#include "../search/search.hpp"

namespace pgconc::explore {

/// For each script, what it may run as, the cheapest first.
using LevelOptions = std::vector<Members>;

/// The cheapest assignment that no finding refutes so far. The first scripts are served first.
/// Safety does not rise with the level, so no level is ruled out by a lower or a higher one.
std::optional<Assignment> cheapest_unrefuted(const LevelOptions& options, const Search& search);

/// The same, once it has been through `passes` with no anomaly.
std::optional<Assignment> lowest_verified(const LevelOptions& options, Search& search,
                                          std::size_t passes);

}  // namespace pgconc::explore
