#pragma once

#include "changes.hpp"

namespace pgconc::explore {

/// The columns of a row that the server wrote as text, as in (1,"a b",).
Values columns_of(std::string_view record, std::size_t count);

/// Has triggers note every row that other sessions write, and puts those rows back. So its work
/// depends on what a schedule touched, and not on the size of the tables. The triggers go with
/// `session`. Every call may throw `RunError`.
class ChangeLog {
 public:
  /// `session` and `catalog` must outlive it.
  ChangeLog(db::Session& session, const Catalog& catalog);

  /// Gives a session what putting rows back needs, as far as its role may. Call it before
  /// `read_catalog`.
  static void configure(db::Session& session);

  /// Those since the last call. No other session may be in a transaction.
  Changes take();
  /// False if the server refuses, as for a value that its domain now forbids, or if a row
  /// has moved. Nothing is put back then.
  bool undo(const Changes& changes);
  std::vector<TableChanges::Version> all_rows(std::int64_t table);
  /// Whether a table was created, altered or dropped, or the triggers were turned off.
  bool schema_has_changed();

 private:
  void vacuum();

  db::Session& session_;
  const Catalog& catalog_;
  db::Rows first_schema_;
  bool skips_foreign_keys_;
  std::map<std::string, std::string> prepared_;  ///< names, by their SQL
  std::set<std::int64_t> written_;               ///< since the latest vacuum
  std::size_t garbage_ = 0;                      ///< likewise, in row versions
};

}  // namespace pgconc::explore
