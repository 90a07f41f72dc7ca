#pragma once

#include "../search/judge.hpp"
#include "../server/script_player.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// The findings as results keep them. An anomaly with no name is left out where the same scripts
/// have one with a name, on the same tables.
std::vector<results::CounterExample> counter_examples_of(const std::vector<const Race*>& findings,
                                                         const ScriptPlayer& player);

}  // namespace pgconc::explore
