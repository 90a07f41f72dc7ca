#pragma once

#include "footprint.hpp"
#include "pgconc/engine/sender.hpp"

namespace pgconc::explore {

/// A statement, with what its text and the catalog tell of it.
struct KnownStatement : engine::WorkloadStatement {
  KnownStatement(engine::WorkloadStatement statement, const Catalog& catalog);

  bool has_role(sql::Role role) const;

  std::vector<sql::Facts> facts;  ///< of each part
  Footprint footprint;
  /// It takes no snapshot and no lock, so it does not matter who runs after it.
  bool only_prepares = true;
  /// Alone between BEGIN and COMMIT, it does what it does without them.
  bool fits_in_block = true;
  /// Then it matters who runs between it and its commit, even with no BEGIN.
  bool may_write = false;
  /// It may run several queries, each with a snapshot of its own.
  bool calls_routines = false;
  /// The server may know more of its footprint than the text tells.
  bool is_worth_probing = false;
  /// It passes over what others have locked, and so is meant to see concurrency.
  bool skips_locks = false;
  bool has_limit = false;
};

}  // namespace pgconc::explore
