#include "inventory.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"

namespace pgconc::db {
namespace {

/// Lower numbers are the system's own.
constexpr int first_normal_oid = 16384;

// clang-format off
constexpr std::string_view plain_catalogs[] = {
    "pg_am", "pg_cast", "pg_collation", "pg_constraint", "pg_conversion", "pg_default_acl",
    "pg_event_trigger", "pg_extension", "pg_foreign_data_wrapper", "pg_foreign_server",
    "pg_language", "pg_opclass", "pg_operator", "pg_opfamily", "pg_policy", "pg_proc",
    "pg_publication", "pg_publication_namespace", "pg_publication_rel", "pg_rewrite",
    "pg_statistic_ext", "pg_subscription", "pg_tablespace", "pg_transform",
    "pg_ts_config", "pg_ts_dict", "pg_ts_parser", "pg_ts_template", "pg_type"};
// clang-format on

/// Rows that are objects, or that describe one.
struct CatalogSource {
  std::string table;
  std::string catalog;  ///< this and the rest are SQL
  std::string number;
  std::string column = "0";
  std::string kind = "NULL";  ///< NULL for rows that only describe
  std::string condition = "true";
  std::string version = "xmin::text::bigint";
  std::string details = "NULL, NULL, NULL";  ///< file, name and table
};

std::string number_of(std::string_view catalog) {
  return fmt::format("'{}'::regclass::oid", catalog);
}

std::vector<CatalogSource> catalog_sources() {
  const std::string relations = number_of("pg_class");
  const std::string roles = number_of("pg_authid");
  const auto is_normal = [](const char* column) {
    return fmt::format("{} >= {}", column, first_normal_oid);
  };
  std::vector<CatalogSource> sources = {
      {"pg_class", relations, "oid", "0", "relkind", is_normal("oid") + " AND relkind <> 't'",
       // Without its counts of columns and the like, which are objects of their own.
       "hashtext(ROW(relname, relnamespace, relowner, relacl, reloptions, relpersistence, relam, "
       "reltablespace, reloftype, relrowsecurity, relforcerowsecurity, relreplident)::text)",
       "relfilenode::text, relnamespace::regnamespace || '.' || quote_ident(relname), NULL"},
      {"pg_trigger", number_of("pg_trigger"), "oid", "0", "' '", "true", "xmin::text::bigint",
       "NULL, NULL, concat_ws('/', " + relations + ", tgrelid, 0)"},
      {"pg_attribute", relations, "attrelid", "attnum", "'C'",
       is_normal("attrelid") + " AND attnum > 0 AND NOT attisdropped AND attrelid IN "
                               "(SELECT oid FROM pg_class WHERE relkind IN "
                               "('r', 'p', 'f', 'v', 'm', 'c'))"},
      {"pg_namespace", number_of("pg_namespace"), "oid", "0", "' '", "nspname !~ '^pg_'",
       "xmin::text::bigint", "NULL, quote_ident(nspname), NULL"},
      {"pg_database", number_of("pg_database"), "oid", "0", "' '"},
      {"pg_largeobject_metadata", number_of("pg_largeobject"), "oid", "0", "' '"},
      // Any role may read these views, but not the catalogs behind them.
      {"pg_roles", roles, "oid", "0", "' '", "true", "hashtext(pg_roles::text)"},
      {"pg_user_mappings", number_of("pg_user_mapping"), "umid", "0", "' '", "true",
       "hashtext(pg_user_mappings::text)"},
      {"pg_attrdef", relations, "adrelid", "adnum"},
      {"pg_foreign_table", relations, "ftrelid"},
      {"pg_index", relations, "indexrelid"},
      {"pg_inherits", relations, "inhrelid"},
      {"pg_inherits", relations, "inhparent", "0", "NULL",
       "inhrelid NOT IN (SELECT oid FROM pg_class WHERE relispartition)"},
      {"pg_sequence", relations, "seqrelid"},
      {"pg_enum", number_of("pg_type"), "enumtypid"},
      {"pg_ts_config_map", number_of("pg_ts_config"), "mapcfg"},
      {"pg_authid", roles, "oid"},
      {"pg_auth_members", roles, "member"},
      {"pg_db_role_setting", roles, "setrole"},
      {"pg_db_role_setting", number_of("pg_database"), "setdatabase"},
      {"pg_description", "classoid", "objoid", "objsubid", "NULL",
       is_normal("objoid") + " OR classoid = " + number_of("pg_namespace")},
      {"pg_seclabel", "classoid", "objoid", "objsubid"},
      {"pg_shdescription", "classoid", "objoid"},
  };
  for (const std::string_view catalog : plain_catalogs) {
    sources.push_back(
        {std::string(catalog), number_of(catalog), "oid", "0", "' '", is_normal("oid")});
  }
  return sources;
}

/// A temporary object's schema counts as its parent, and so does a user mapping's server.
constexpr const char* parents_sql = R"(
    SELECT concat_ws('/', classid, objid, objsubid),
           concat_ws('/', refclassid, refobjid, greatest(refobjsubid, 0)),
           deptype IN ('i', 'e', 'P', 'S')
    FROM pg_depend
    WHERE deptype IN ('a', 'x', 'i', 'e', 'P', 'S') AND objid >= 16384
       OR classid = 'pg_user_mapping'::regclass
       OR refclassid = 'pg_namespace'::regclass
          AND refobjid IN (SELECT oid FROM pg_namespace WHERE nspname ~ '^pg_temp_'))";

/// A table of `key`, `catalog`, `number` and `part`.
std::string as_rows(const ObjectKeys& keys) {
  return fmt::format(
      "(SELECT key, split_part(key, '/', 1)::oid AS catalog, split_part(key, '/', 2)::oid AS "
      "number, split_part(key, '/', 3)::int AS part FROM unnest('{{{}}}'::text[]) key) AS given",
      join(keys, ","));
}

}  // namespace

bool is_shared(const ObjectKey& key) {
  // pg_tablespace, pg_authid and pg_database have these numbers in every release.
  return starts_with(key, "1213/") || starts_with(key, "1260/") || starts_with(key, "1262/");
}

void remove_orphans(Inventory& inventory) {
  const auto is_missing = [&](const ObjectKey& key) { return inventory.count(key) == 0; };
  for (std::size_t size = 0; std::exchange(size, inventory.size()) != inventory.size();) {
    for (auto entry = inventory.begin(); entry != inventory.end();) {
      const std::vector<ObjectKey>& parents = entry->second.parents;
      entry = any_of(parents, is_missing) ? inventory.erase(entry) : std::next(entry);
    }
  }
}

Catalogs::Catalogs(Session& session)
    : session_(session),
      lists_locks_(query_if_supported(session, "SELECT FROM pg_locks LIMIT 0").has_value()) {
  const Strings readable = session.column(R"(
      SELECT relname FROM pg_class
      WHERE relnamespace = 'pg_catalog'::regnamespace AND oid < 16384 AND relkind IN ('r', 'v')
        AND has_table_privilege(oid, 'SELECT'))");
  Strings selects;
  for (const CatalogSource& source : catalog_sources()) {
    if (!contains(readable, source.table)) continue;
    selects.push_back(fmt::format("SELECT {}, {}, {}, {}::text, {}, {} FROM {} WHERE {}",
                                  source.catalog, source.number, source.column, source.kind,
                                  source.version, source.details, source.table, source.condition));
  }
  objects_sql_ = fmt::format(
      "SELECT concat_ws('/', catalog, number, part), max(kind), sum(version), max(file), "
      "max(name COLLATE \"C\"), max(host) "
      "FROM ({}) AS found (catalog, number, part, kind, version, file, name, host) "
      "GROUP BY catalog, number, part HAVING count(kind) > 0",
      join(selects, " UNION ALL "));
}

Inventory Catalogs::inventory() const {
  Inventory inventory;
  for (const Record& row : session_.records(objects_sql_))
    inventory[row.text()] = {row.text(1).front(), row.text(2), row.text(3), row.text(4),
                             row.text(5)};
  for (const Record& link : session_.records(parents_sql)) {
    const auto entry = inventory.find(link.text(0));
    if (entry == inventory.end()) continue;
    entry->second.parents.push_back(link.text(1));
    entry->second.internal = entry->second.internal || link.is_true(2);
  }
  for (auto& [key, entry] : inventory) {
    if (!entry.is_column()) continue;
    const auto table = inventory.find(key.substr(0, key.rfind('/')) + "/0");
    if (table == inventory.end()) continue;
    entry.parents = {table->first};
    entry.internal = !table->second.is_table();
  }
  // These belong to a temporary object, or to a TOAST table.
  remove_orphans(inventory);
  return inventory;
}

std::optional<HeldLocks> Catalogs::locks() const {
  if (!lists_locks_) return std::nullopt;
  // A regclass is shown as a number once its relation is gone, under any snapshot.
  const Records rows = session_.records(fmt::format(R"(
      SELECT concat_ws('/', coalesce(classid, 'pg_class'::regclass::oid),
                       coalesce(relation, objid), 0),
             mode = 'AccessExclusiveLock', relation::regclass::text = relation::text
      FROM pg_locks
      WHERE pid = pg_backend_pid()
        AND mode IN ('RowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
        AND (locktype = 'relation' AND (relation >= {} OR relation = 'pg_largeobject'::regclass)
             OR locktype = 'object' AND mode = 'AccessExclusiveLock'))",
                                                    first_normal_oid));
  HeldLocks locks;
  for (const Record& row : rows) {
    (row.is_true(1) ? locks.exclusive : locks.for_writing).insert(row.text(0));
    if (row.is_true(2)) locks.gone.insert(row.text(0));
  }
  return locks;
}

std::string Identity::shown() const {
  const std::size_t last_word = type.rfind(' ') + 1;
  const bool is_part = ends_with(type, " column") || ends_with(type, " constraint");
  return (is_part ? type.substr(last_word) : type) + " " + name;
}

std::map<ObjectKey, Identity> identify(Session& session, const ObjectKeys& keys) {
  std::map<ObjectKey, Identity> identities;
  if (keys.empty()) return identities;
  const Records rows = session.records(
      fmt::format("SELECT key, type, identity FROM {}, pg_identify_object(catalog, number, part) "
                  "WHERE identity IS NOT NULL",
                  as_rows(keys)));
  for (const Record& row : rows) identities[row.text(0)] = {row.text(1), row.text(2)};
  return identities;
}

Strings relations_seen_by_others(const Session& session, const ObjectKeys& keys) {
  constexpr const char* sql = R"(
      SELECT i.type || ' ' || i.identity
      FROM {} JOIN pg_class c ON c.oid = number, pg_identify_object(c.tableoid, c.oid, 0) i
      WHERE relpersistence <> 't' AND i.schema <> 'pg_toast')";
  return Session(session.target()).column(fmt::format(sql, as_rows(keys)));
}

}  // namespace pgconc::db
