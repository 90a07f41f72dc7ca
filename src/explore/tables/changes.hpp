#pragma once

#include "catalog.hpp"

namespace pgconc::explore {

/// Parameters, or the columns of a row, as text.
using Values = db::Rows::Row;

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

/// What both have done, where `later` started from the rows that `earlier` left.
Changes combined(Changes earlier, const Changes& later);

/// The names of the columns that hold other values than before.
std::set<std::string> changed_columns(const WatchedTable& table, const TableChanges& changes);

}  // namespace pgconc::explore
