#pragma once

#include "pgconc/db/session.hpp"

namespace pgconc::bench {

/// What is pgconc's own in the database of a solo play.
struct Ownership {
  bool has_server = false;    ///< the throwaway cluster
  bool has_database = false;  ///< that, or a private copy
  bool is_isolated = false;   ///< a private copy, which reaches nothing outside itself
  std::string schema;
  Strings objects;  ///< those in the schema that have pgconc's mark
};

/// Decides what a solo play may run. The play is rolled back, but that undoes neither nextval nor
/// what a function does outside the database. So where anything is the user's, a statement runs
/// only if its plan shows all that it will do.
class SoloGuard {
 public:
  enum class Verdict : std::uint8_t {
    runs,
    only_planned,  ///< its plan shows all that it would read and write
    opaque,
  };

  /// Throws `db::SqlError` if the server lacks PostgreSQL's catalogs.
  SoloGuard(db::Session& session, const Ownership& ownership);

  /// Even planning may call a function.
  bool may_plan() const { return may_plan_; }
  bool may_write() const { return may_write_; }
  /// Whether nothing needs asking.
  bool allows_all() const { return allows_all_; }

  /// An SQL condition on a relation's OID.
  std::string owns(const std::string& oid) const {
    return allows_all_ ? "true" : oid + " = ANY(" + own_ + ")";
  }

  /// Plans the statement, in the open transaction. `source` is its text as the script has it.
  Verdict judge(const std::string& command, const std::string& source, bool writes);

 private:
  db::Session& session_;
  bool may_plan_ = false;
  bool may_write_ = false;
  bool allows_all_ = false;
  std::string own_;  ///< an SQL array of the OIDs of pgconc's relations
};

}  // namespace pgconc::bench
