#pragma once

#include <map>
#include <set>

#include "pgconc/db/session.hpp"

namespace pgconc::explore {

/// A table that holds rows itself: a partition, but not what it is a partition of.
struct WatchedTable {
  struct Column {
    std::string name;
    bool is_generated = false;
    bool is_identity = false;  ///< ALWAYS, so that an UPDATE cannot set it
    bool is_key = false;       ///< of the primary key
    bool is_unique = false;    ///< of any index that forbids some rows
    bool is_id = false;        ///< from a sequence, or of a primary or foreign key
    bool is_text = false;      ///< its type is not among `Catalog::plain_types`
  };

  std::string name;  ///< as SQL, with its schema unless that is on the search path
  std::string bare_name;
  std::string row_type;  ///< as SQL
  std::vector<Column> columns;
  /// Statements that turn its triggers, rules, policies and NOT VALID checks off, and on again as
  /// they were.
  std::string triggers_off;
  std::string triggers_on;
  /// The bare name of what it is a partition of, or else its own. Users know it by that.
  std::string root;
  std::string shown_name;  ///< the same as SQL
};

/// What exploring must know of the database.
struct Catalog {
  /// Those that scripts may write. They are numbered by name, so alike in each copy.
  std::map<std::int64_t, WatchedTable> tables;
  /// Numbers, booleans and enums, with their arrays and domains. Reports may show their values.
  std::set<std::int64_t> plain_types;
  /// Every relation that scripts may use, as an SQL array of numbers.
  std::string relations;

  // These go by bare names, as do scripts.
  /// Each table, with those to which its foreign keys refer.
  std::map<std::string, std::set<std::string>> parents;
  /// Views, functions and tables through which a statement may reach tables that it does not name.
  std::set<std::string> opaque;
  std::set<std::string> opaque_to_writes;     ///< tables with triggers or cascades
  std::set<std::string> deferring_tables;     ///< with a trigger that may run at the commit
  std::set<std::string> committing_routines;  ///< that may
  std::set<std::string> volatile_functions;   ///< of the user's, which may write
  std::set<std::string> skipping_functions;   ///< they pass over what others have locked
  std::set<std::string> writing_functions;    ///< they have an INSERT, UPDATE, DELETE or MERGE
  /// Functions, and tables with triggers, that change what explore cannot put back. Each says what.
  std::map<std::string, std::string> obstacles;
  std::string known_words;  ///< see `db::known_words`
};

/// Why SQL with this text cannot be explored, if it is the body of a function; empty if it can.
std::string obstacle_in_body(const std::string& body);

/// Of all in the database that the role owns.
Catalog read_catalog(db::Session& session);

}  // namespace pgconc::explore
