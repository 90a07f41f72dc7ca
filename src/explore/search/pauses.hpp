#pragma once

#include "judge.hpp"

/// Where a pause can make a difference.
namespace pgconc::explore {

/// The tables on which two transactions meet with these inputs, as their serial orders show: a
/// result or a row differs, or both write one row. Tables also count whose use those orders could
/// hide. Nothing if any table may matter.
std::optional<Tables> contested_tables(const Trial& pair, Judge& judge);

/// The numbers of moves after which to pause a connection, the likeliest to show a race first.
struct RankedPauses {
  Order moves;
  std::size_t likeliest = 3;  ///< how many of them are
};

/// A pause after a move that has no conflict with `rivals` shows no more than the one before it.
/// Nor does one after an `inert` step of `serial`, in which that connection runs first.
RankedPauses pauses_of(const Trial& trial, std::size_t connection, const Play& serial,
                       const std::set<std::size_t>& inert, const Footprint& rivals, const Mix& mix);

/// The move, counted from 0, in which a step of a serial order was sent.
std::size_t move_of(const Play& serial, std::size_t step);

}  // namespace pgconc::explore
