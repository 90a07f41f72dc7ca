#pragma once

#include "../search/judge.hpp"

namespace pgconc::explore {

/// The finding for a reader: the columns that take part, and the values that may be shown.
results::CounterExample described(const Race& finding, const Player& player);

}  // namespace pgconc::explore
