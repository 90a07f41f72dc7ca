#pragma once

#include "../server/program.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// The usual fixes, on one script.
struct Edit {
  bool adds_transaction = false;  ///< one around the whole script, in place of any that it has
  std::set<std::size_t> locked;   ///< the commands that get FOR UPDATE

  bool is_empty() const { return !adds_transaction && locked.empty(); }
  bool operator<(const Edit& other) const {
    return std::tie(adds_transaction, locked) < std::tie(other.adds_transaction, other.locked);
  }
  bool operator==(const Edit& other) const { return !(*this < other) && !(other < *this); }
};

/// Whether it is a plain query of some table.
bool can_be_locked(const script::Command& command);

/// Nothing if the script is written in a way that the edit does not fit.
std::optional<results::Fix> apply_edit(const Program& program, const Edit& edit);

}  // namespace pgconc::explore
