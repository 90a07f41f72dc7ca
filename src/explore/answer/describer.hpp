#pragma once

#include "../search/race.hpp"
#include "../server/scripts.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// The finding for a reader: the columns that take part, and the values that may be shown.
results::CounterExample described(const Race& finding, const Scripts& scripts);

}  // namespace pgconc::explore
