#pragma once

#include "../server/program.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::explore {

/// The usual fixes, on one script. Numbers are those of its commands.
struct Edit {
  bool adds_transaction = false;  ///< one around the whole script, in place of any that it has
  std::set<std::size_t> locked;   ///< they get FOR UPDATE
  std::set<std::size_t> removed;
  /// The SQL that takes the place of each variable.
  std::map<std::size_t, std::map<std::string, std::string>> inlined;
  std::map<std::size_t, std::string> preceded;  ///< by that line
  UniqueKey index;

  auto key() const {
    return std::tie(adds_transaction, locked, removed, inlined, preceded, index.table,
                    index.columns);
  }
  bool operator<(const Edit& other) const { return key() < other.key(); }
  bool operator==(const Edit& other) const { return key() == other.key(); }
};

/// Nothing if the script is written in a way that the edit does not fit. The diff is empty if the
/// text stays as it is.
std::optional<results::Fix> apply_edit(const Program& program, const Edit& edit);

}  // namespace pgconc::explore
