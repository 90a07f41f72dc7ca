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
};

/// By the numbers of `Catalog::tables`.
using Changes = std::map<std::int64_t, TableChanges>;

/// The columns of a row that the server wrote as text, as in (1,"a b",).
Values columns_of(std::string_view record, std::size_t count);

/// Has triggers note every row that other sessions write, and puts those rows back. So its work
/// depends on what a schedule touched, and not on the size of the tables. The triggers go with
/// `session` at the latest. Every call may throw `RunError`.
class ChangeLog {
 public:
  /// `log` names a table that `definition` made. `session` and `catalog` must outlive it.
  ChangeLog(db::Session& session, const Catalog& catalog, std::string log);
  ChangeLog(const ChangeLog&) = delete;
  ChangeLog& operator=(const ChangeLog&) = delete;
  ~ChangeLog();

  /// Gives a session what putting rows back needs, as far as its role may. Call it before
  /// `read_catalog`.
  static void configure(db::Session& session);
  static std::string definition(const std::string& log);

  /// Those since the last call. No other session may be in a transaction.
  Changes take();
  void undo(const Changes& changes);

 private:
  void vacuum();

  db::Session& session_;
  const Catalog& catalog_;
  std::string log_;
  bool skips_foreign_keys_;
  std::map<std::string, std::string> prepared_;  ///< names, by their SQL
  std::set<std::int64_t> written_;               ///< since the latest vacuum
  std::size_t garbage_ = 0;                      ///< likewise, in row versions
};

}  // namespace pgconc::explore
