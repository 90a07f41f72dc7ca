#pragma once

#include "../search/race.hpp"
#include "../server/scripts.hpp"
#include "edits.hpp"

/// Edits that might remove a race. Each function adds to `base`, and gives the smallest first. Only
/// a search can tell whether one works.
namespace pgconc::explore {

/// For each of the user's programs that is changed.
using Edits = std::map<std::size_t, Edit>;
using Candidates = std::vector<Edits> (*)(const Race& race, const Edits& base,
                                          const Scripts& scripts);

/// FOR UPDATE on the reads of the tables at fault. Where the race is about rows that do not exist
/// yet, on another read too, such as that of their parent.
std::vector<Edits> row_locks_for(const Race& race, const Edits& base, const Scripts& scripts);

/// One UPDATE in place of a read and the UPDATE that is its only use.
std::vector<Edits> atomic_updates_for(const Race& race, const Edits& base, const Scripts& scripts);

/// On the columns by which two transactions looked for a row, before each added it.
std::vector<Edits> unique_indexes_for(const Race& race, const Edits& base, const Scripts& scripts);

/// For a deadlock: a script locks the rows that it waited for before those that it held.
std::vector<Edits> lock_orders_for(const Race& race, const Edits& base, const Scripts& scripts);

}  // namespace pgconc::explore
