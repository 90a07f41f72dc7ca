#pragma once

#include <map>

#include "pgconc/db/session.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::db {

/// What the server's catalog says of a table or a view.
struct Relation {
  struct Column {
    std::string name;
    std::int64_t type_oid = 0;
    std::string type;                  ///< as pg_type names it; of a domain, its base type
    std::optional<std::size_t> limit;  ///< of a character type
    bool is_generated = false;
    bool is_identity = false;      ///< ALWAYS, so that an UPDATE cannot set it
    bool owns_sequence = false;    ///< a serial or an identity column
    bool has_new_default = false;  ///< as from a sequence or a clock: another value in each row
  };
  /// A unique index, or an exclusion constraint.
  struct Key {
    Strings columns;  ///< with those in its expressions, as in lower(email)
    bool is_primary = false;
    bool is_exclusion = false;
    bool is_computed = false;  ///< it has an expression or a WHERE
  };
  /// One column of a foreign key.
  struct Reference {
    sql::QualifiedName table;
    std::string column;
  };

  /// Null if there is none such.
  const Column* column(const std::string& wanted) const;
  const Reference* reference(const std::string& from) const;

  std::string name;  ///< as SQL, with its schema unless that is on the search path
  std::string bare_name;
  std::string row_type;  ///< as SQL
  char kind = 'r';       ///< its relkind
  std::vector<Column> columns;
  std::vector<Key> keys;                             ///< those of the fewest columns first
  std::multimap<std::string, Reference> references;  ///< by the referring column
};

/// By their OIDs. `oids` is an SQL expression of the type oid[]. It needs no privileges.
std::map<std::int64_t, Relation> read_relations(Session& session, const std::string& oids);

/// The search path decides if the name has no schema.
std::optional<Relation> find_relation(Session& session, const sql::QualifiedName& name);

}  // namespace pgconc::db
