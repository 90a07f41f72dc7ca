#pragma once

#include "../play/stepper.hpp"
#include "catalog.hpp"

namespace pgconc::explore {

/// What committed transactions did to one table.
struct TableChanges {
  /// One version of a row.
  struct Version {
    std::string place;  ///< its ctid
    std::string text;
    Values values;
  };
  /// One row that was inserted, updated or deleted. It lacks a place where there was no row.
  struct Write {
    int pid = 0;
    std::string from;
    std::string to;
    std::size_t connection = 0;  ///< for the caller to fill in
  };

  std::vector<Version> removed;  ///< of those that were there at first
  std::vector<Version> added;    ///< of those that are there at the end
  std::vector<Write> writes;
  /// Then `added` is the whole table, and `removed` is for the caller to fill in likewise.
  bool is_truncated = false;
};

/// By the numbers of `Catalog::tables`.
using Changes = std::map<std::int64_t, TableChanges>;

/// The names of the columns that hold other values than before.
std::set<std::string> changed_columns(const Table& table, const TableChanges& changes);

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
  /// False if the server refuses, as for a value that its domain now forbids. The database is then
  /// spoilt.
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
