#pragma once

#include <map>
#include <set>

#include "pgconc/db/session.hpp"

namespace pgconc::explore {

/// A table that holds rows itself: a partition, but not what it is a partition of.
struct Table {
  struct Column {
    std::string name;
    bool is_generated = false;
    bool is_identity = false;  ///< ALWAYS, so that an UPDATE cannot set it
    bool is_key = false;       ///< of the primary key
    bool is_unique = false;    ///< of any index that forbids some rows
  };

  std::string name;  ///< as SQL, with its schema unless that is on the search path
  std::string bare_name;
  std::string row_type;  ///< as SQL
  std::vector<Column> columns;
  /// Statements that turn its own triggers and rules off, and on again as they were.
  std::string triggers_off;
  std::string triggers_on;
};

/// What exploring must know of the database.
struct Catalog {
  std::map<std::int64_t, Table> tables;  ///< those that scripts may write, by their numbers
  /// Every relation that scripts may use, as an SQL array of numbers.
  std::string relations;

  // These go by bare names, as do scripts.
  std::map<std::string, std::set<std::string>> neighbours;  ///< of each table, by foreign keys
  /// Views, functions and tables through which a statement may reach tables that it does not name.
  std::set<std::string> opaque;
  std::set<std::string> volatile_functions;  ///< of the user's, which may write
  std::set<std::string> skipping_functions;  ///< they pass over what others have locked
  /// Among the user's own data: functions that set sequences or write large objects, which no lock
  /// shows in time, and the tables whose triggers call them.
  std::set<std::string> unguarded;
};

/// Of the relations with these numbers, or else of all in the database that the role owns.
Catalog read_catalog(db::Session& session, const std::optional<Strings>& only);

}  // namespace pgconc::explore
