#pragma once

#include "solo_player.hpp"

/// What a cell learns from playing its scripts alone, off the clock. The tables must be as one of
/// its runs left them. A play that cannot be made is left out. These throw only `Interrupted`.
namespace pgconc::bench {

/// Gives each statement its plan and its buffers.
void take_plans(const SoloSubject& subject, results::Cell& cell);

/// Whether serializable has made it retry often enough to ask why.
bool has_conflicts_to_explain(const results::Cell& cell);

/// Fills the cell's `conflicts` and `remedy`.
void explain_conflicts(const SoloSubject& subject, results::Cell& cell);

}  // namespace pgconc::bench
