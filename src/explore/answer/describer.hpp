#pragma once

#include "../search/judge.hpp"
#include "../server/script_player.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// The finding for a reader: the columns that take part, and the values that may be shown.
results::CounterExample described(const Race& finding, const ScriptPlayer& player);

}  // namespace pgconc::explore
