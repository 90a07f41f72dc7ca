#pragma once

#include "judge.hpp"

namespace pgconc::explore {

/// The same kind of finding, confirmed, with as few transactions and switches as could be found.
Race shrunk(Race finding, Player& player, Judge& judge);

/// What tells a finding from others of its kind: its name, and the statements or the table at
/// fault.
std::set<std::string> signature_of(const Race& finding, const Player& player);

}  // namespace pgconc::explore
