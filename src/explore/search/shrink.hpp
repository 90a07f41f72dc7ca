#pragma once

#include "judge.hpp"

namespace pgconc::explore {

/// The same kind of race, confirmed, with as few transactions and switches as could be found.
Race shrunk(Race race, Judge& judge);

}  // namespace pgconc::explore
