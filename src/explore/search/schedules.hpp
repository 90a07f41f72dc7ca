#pragma once

#include "pauses.hpp"

/// The ways to interleave one trial. Each calls `play` for its schedules until that gives nothing.
namespace pgconc::explore {

using PlaySchedule = std::function<std::optional<Play>(const Schedule&)>;

enum class Pauses : std::uint8_t {
  likeliest,  ///< a few of the next
  contested,  ///< for a pair, those around the tables on which its serial orders meet
  all,        ///< around any statement that may conflict
};

/// One transaction is paused after some move, the others run whole, and then it ends. For rows that
/// are reached by key these show every anomaly (Vandevoort, Ketsman, Koch and Neven, VLDB 2021).
/// False if it passed over a contested pause.
bool play_splits(const Trial& trial, Judge& judge, Pauses pauses, const PlaySchedule& play);

/// Likewise for a pair, with the pause within a statement.
void play_inner_splits(const Trial& trial, Judge& judge, const PlaySchedule& play);

/// For a pair: a statement that may race where no pause reaches runs beside each of the other's.
void play_freely(const Trial& trial, Judge& judge, const PlaySchedule& play);

/// Every interleaving if there are about `most` or fewer, and otherwise `most` at random. None if
/// there are `fewest` or fewer.
void play_interleavings(const Trial& trial, Judge& judge, std::size_t fewest, std::size_t most,
                        std::uint64_t seed, const PlaySchedule& play);

}  // namespace pgconc::explore
