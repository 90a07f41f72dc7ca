#pragma once

#include "change_tables.hpp"
#include "pgconc/analysis/gate.hpp"

/// What a comparison says of scripts and statements.
namespace pgconc::report {

using PartMatches = std::vector<analysis::PartMatch>;

/// Those that are clearly slower by enough to be worth a sentence.
PartMatches slowed_parts(const Matches& matches);

/// How many times slower the worst of them is; 1 for none.
double worst_cost(const PartMatches& parts);

/// "login.sql is 48× slower: its median went from 0.21 to 10.1 ms.", for the worst few.
std::string describe_slowed(PartMatches parts, const Strings& axes);

/// The plans that changed, then the scripts that could not be judged.
std::vector<Note> part_notes(const Matches& matches, const Strings& axes);

/// A row for each script and statement, or without `all` for the few that changed most. Nothing if
/// there is no row.
std::vector<Block> part_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                               bool all);

}  // namespace pgconc::report
