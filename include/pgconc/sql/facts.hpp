#pragma once

#include <set>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

/// What the text of a statement tells. That is what its author meant: only the server knows what a
/// name resolves to, and what a view, a trigger or a function does. Ask it where there is one.
namespace pgconc::sql {

/// As the server reads it: a word in lower case, or what stands between quotes.
struct QualifiedName {
  Strings parts;  ///< the schema if it is given, then the name; empty if there was no name

  bool is_empty() const { return parts.empty(); }
  bool has_schema() const { return parts.size() > 1; }
  std::string bare() const { return parts.empty() ? "" : parts.back(); }
  /// Each part in quotes.
  std::string sql() const;
};

/// A table, a view or a sequence. A name that WITH defines looks the same.
struct TableUse {
  enum class Action : std::uint8_t {
    read,
    insert,  ///< also COPY FROM
    update,
    remove,  ///< DELETE
    merge,
    truncate,
    create,  ///< also SELECT INTO
    alter,   ///< also REFRESH, and a new index or trigger on it
    drop,
  };

  QualifiedName name;
  Action action = Action::read;
  std::string alias;
  int depth = 0;  ///< of parentheses
  /// The statement's tokens from the word before the name to the end of the name.
  std::size_t first_token = 0;
  std::size_t end_token = 0;

  bool changes_rows() const { return action >= Action::insert && action <= Action::merge; }
};

/// A parameter or a constant after the first WHERE.
struct Predicate {
  std::string column;  ///< in "column sign value"; otherwise empty
  std::string sign;    ///< the characters of =, <, > and ! before the value
  std::string constant;
  std::size_t parameter = 0;  ///< 1 for $1; 0 for a constant
};

/// FOR UPDATE and the like, from the weakest.
enum class RowLock : std::uint8_t { none, key_share, share, no_key_update, update };

/// The head of a CREATE, ALTER, DROP, REFRESH or REINDEX.
struct Definition {
  std::string type;                  ///< "table", "view", "index", "function", "database", ...
  std::vector<QualifiedName> names;  ///< at least one, which is empty if the statement has none
  QualifiedName table;               ///< after ON, as for an index or a trigger
  /// The words around the type, such as "replace", "temp", "materialized", "unique" and "if".
  Strings modifiers;
};

struct Facts {
  enum class Kind : std::uint8_t { other, query, insert, update, remove, merge, definition };

  explicit Facts(const Statement& statement);

  std::string command;  ///< its first word, or "("
  /// A WITH has the kind of its first write, if it has one. `definition` includes GRANT and REVOKE.
  Kind kind = Kind::other;
  std::vector<TableUse> tables;  ///< in the order of the text
  Definition definition;         ///< its type is empty for other commands
  std::vector<Predicate> predicates;

  RowLock row_lock = RowLock::none;  ///< the strongest
  bool skips_locked = false;
  /// It has an INSERT, UPDATE, DELETE or MERGE, even if a variable names the table.
  bool changes_rows = false;
  bool deletes = false;
  bool sets_columns = false;  ///< in an UPDATE, an ON CONFLICT or a MERGE
  bool upserts = false;       ///< ON CONFLICT
  bool has_query = false;     ///< a SELECT at any depth
  bool has_limit = false;     ///< LIMIT or FETCH
  bool selects_all = false;   ///< SELECT * or table.*

  /// Every word and quoted name, keywords too. Look a catalog's names up here to miss no use.
  std::set<std::string> names;
  /// Those before the first FROM, and those after it. Both include "*".
  std::set<std::string> names_before_from;
  std::set<std::string> names_after_from;
  /// Those before a parenthesis, without their schemas. Keywords such as VALUES are among them.
  std::set<std::string> functions;
  Strings strings;  ///< its string constants

  bool mentions(const std::string& name) const { return names.count(name) > 0; }
  bool calls(const std::string& function) const { return functions.count(function) > 0; }
  /// The first whose rows it changes, or else the first. Null if it has none.
  const TableUse* main_table() const;
};

}  // namespace pgconc::sql
