#pragma once

#include "../tables/catalog.hpp"
#include "pgconc/engine/sender.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::explore {

/// Whether it names one of the keys of a set or a map.
template <typename Names>
bool names_any(const sql::Facts& facts, const Names& names) {
  return std::any_of(facts.names.begin(), facts.names.end(),
                     [&](const std::string& name) { return names.count(name) > 0; });
}

/// A statement, with what its text and the catalog tell of it.
struct KnownStatement : engine::WorkloadStatement {
  KnownStatement(engine::WorkloadStatement statement, const Catalog& catalog);

  bool has_role(sql::Role role) const;

  std::vector<sql::Facts> facts;  ///< of each part
  /// It takes no snapshot and no lock, so it does not matter who runs after it.
  bool only_prepares = true;
  /// It may write on the strength of rows that it has not locked. Then it matters who runs between
  /// it and its commit, even with no BEGIN.
  bool reads_then_writes = false;
  /// It passes over what others have locked, and so is meant to see concurrency.
  bool skips_locks = false;
  bool uses_tables = false;  ///< or a view or function of the user's
  bool has_limit = false;
};

}  // namespace pgconc::explore
