#pragma once

#include "pgconc/analysis/reading.hpp"

/// Why a cell performed as it did. A finding rests on what was measured, never on a task's name,
/// and where the evidence is thin or mixed there is none.
namespace pgconc::analysis {

/// Replaces the findings of every cell that has runs, and those of a watch. Also says what a
/// crash could lose.
void explain(results::Results& results);

/// One thing that several cells have to say. Points into them.
struct SharedFinding {
  const results::Finding* finding = nullptr;  ///< the heaviest
  const Cell* speaker = nullptr;              ///< whose it is
  Cells cells;                                ///< the speaker included
};

/// The most telling first.
std::vector<SharedFinding> merge_findings(const Cells& cells);

/// "other processes took 48% of the CPU time, so ...", of the cells that have that finding. Empty
/// if none has.
std::string describe_busy_machine(const results::Results& results);

/// The most transactions a second that a cell's hot rows allow. Nothing unless its task declares
/// them, its backends mostly wait for them, and its network or disk is simulated: with a real
/// disk's few hundred microseconds it is the CPU that holds a lock, which the bound leaves out.
std::optional<double> hot_row_bound(const Cell& cell);

}  // namespace pgconc::analysis
