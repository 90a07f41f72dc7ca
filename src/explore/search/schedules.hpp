#pragma once

#include "judge.hpp"

/// The ways to interleave one trial. Each calls `play` for its schedules until that gives nothing.
namespace pgconc::explore {

using PlaySchedule = std::function<std::optional<Play>(const Schedule&)>;

/// One transaction is paused after some move, the others run whole, and then it ends. For rows that
/// are reached by key these show every anomaly (Vandevoort, Ketsman, Koch and Neven, VLDB 2021).
void play_splits(const Trial& trial, Player& player, Judge& judge, const PlaySchedule& play);

/// Every interleaving if there are about `most` or fewer, and otherwise `most` at random. None if
/// there are `fewest` or fewer.
void play_interleavings(const Trial& trial, Judge& judge, std::size_t fewest, std::size_t most,
                        std::uint64_t seed, const PlaySchedule& play);

/// Whether each of the programs may conflict with the next, and the last with the first.
bool may_form_cycle(const Members& members, const Order& order, const Player& player);

}  // namespace pgconc::explore
