#pragma once

#include "../play/player.hpp"
#include "../search/race.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// The finding for a reader: the columns that take part, and the values that may be shown.
results::CounterExample described(const Race& finding, const Mix& mix);

}  // namespace pgconc::explore
