#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "pgconc/db/session.hpp"

/// What the server's catalogs and locks say of a database's objects.
namespace pgconc::db {

/// "catalog/number/column", as in pg_depend.
using ObjectKey = std::string;
using ObjectKeys = std::set<ObjectKey>;

/// Whether all of the server's databases share it, as they do a role.
bool is_shared(const ObjectKey& key);

struct CatalogEntry {
  char kind = ' ';      ///< a relation's relkind, 'C' for a column, or a space
  std::string version;  ///< changes with any row that describes it
  std::string file;     ///< of a relation; changes when it is emptied or rewritten
  std::string name;     ///< of a relation or a schema
  ObjectKey table;      ///< that a trigger is on
  /// Dropping any of these drops it, without CASCADE.
  std::vector<ObjectKey> parents;
  bool internal = false;  ///< it cannot be dropped by itself

  bool is_table() const { return kind == 'r' || kind == 'p' || kind == 'f'; }
  bool is_column() const { return kind == 'C'; }
};

/// Every object, but for the system's own and temporary ones.
using Inventory = std::unordered_map<ObjectKey, CatalogEntry>;

/// Removes those with a parent that is not listed.
void remove_orphans(Inventory& inventory);

/// The locks that the session's transaction holds.
struct HeldLocks {
  ObjectKeys for_writing;  ///< on relations
  ObjectKeys exclusive;    ///< dropping any object takes one
  ObjectKeys gone;         ///< relations that are no more, whatever the snapshot shows
};

/// Selects the relations that the transaction has locked as an INSERT or nextval does.
inline constexpr const char* locked_for_writing_sql =
    "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'";

class Catalogs {
 public:
  /// Finds out which catalogs the server has and the role may read. Call it outside a transaction.
  explicit Catalogs(Session& session);

  Inventory inventory() const;
  /// Nothing if the server does not list its locks.
  std::optional<HeldLocks> locks() const;

 private:
  Session& session_;
  std::string objects_sql_;
  bool lists_locks_;
};

struct Identity {
  std::string type;  ///< in the server's words
  std::string name;  ///< with its schema, as SQL

  std::string shown() const;
};

/// Of those that exist.
std::map<ObjectKey, Identity> identify(Session& session, const ObjectKeys& keys);

/// Those of `keys` that other sessions see as relations, by name. It opens a connection.
Strings relations_seen_by_others(const Session& session, const ObjectKeys& keys);

}  // namespace pgconc::db
