#include "catalog.hpp"

#include <fmt/core.h>

#include <regex>

#include "pgconc/db/catalog.hpp"
#include "pgconc/db/known_words.hpp"

namespace pgconc::explore {
namespace {

constexpr const char* not_system = "nspname !~ '^pg_' AND nspname <> 'information_schema'";

/// What no change log sees. The patterns suit both the server and std::regex.
constexpr std::pair<const char*, const char*> unseen_changes[] = {
    {R"((^|\W)(lo_creat|lo_create|lo_from_bytea|lo_import|lo_put|lo_truncate|lo_unlink|lowrite)\s*\()",
     "explore cannot compare large objects"},
    {R"((^|\W)((create|alter|drop)\s+(role|user|group|database|tablespace)|(drop|reassign)\s+owned)\s)",
     "it changes roles or databases, which are not part of the private copy"},
    {R"((^|[;']|begin|then|else|loop)\s*((grant|revoke)\s+(admin\s+option\s+for\s+)?[^ ;]+(\s*,\s*[^ ;]+)*\s+(to|from)|(grant|revoke|comment)\s[^;]*on\s+(database|tablespace|parameter|role))\s)",
     "it changes roles or databases, which are not part of the private copy"},
};

std::string owned_relations(db::Session& session) {
  const std::string sql = fmt::format(R"(
      SELECT coalesce(array_agg(c.oid), '{{}}') FROM pg_class c
      JOIN pg_namespace n ON n.oid = relnamespace
      WHERE {} AND relkind IN ('r', 'p', 'v', 'm', 'S') AND pg_has_role(relowner, 'USAGE'))",
                                      not_system);
  return db::quote(session.query(sql).text()) + "::oid[]";
}

void read_plain_types(db::Session& session, Catalog& catalog) {
  const db::Rows types = session.query(R"(
      WITH RECURSIVE plain AS (
        SELECT oid FROM pg_type WHERE typcategory IN ('N', 'B', 'E')
        UNION SELECT t.oid FROM pg_type t JOIN plain p ON p.oid IN (typbasetype, typelem)
        WHERE typcategory = 'A')
      SELECT oid FROM plain)");
  for (std::size_t i = 0; i < types.rows.size(); ++i) catalog.plain_types.insert(types.integer(i));
}

WatchedTable::Column column_of(const db::Relation::Column& column, const db::Relation& relation,
                               const Catalog& catalog) {
  WatchedTable::Column own{column.name, column.is_generated, column.is_identity};
  for (const db::Relation::Key& key : relation.keys) {
    own.is_key |= key.is_primary && contains(key.columns, column.name);
    own.is_unique |= key.is_computed || contains(key.columns, column.name);
  }
  own.is_id = own.is_key || column.owns_sequence || relation.reference(column.name) != nullptr;
  own.is_text = catalog.plain_types.count(column.type_oid) == 0;
  return own;
}

void read_tables(db::Session& session, Catalog& catalog) {
  const db::Rows tables = session.query(fmt::format(R"(
      SELECT c.oid,
        concat(t.off, k.off, 'ALTER TABLE ' || forced || ' NO FORCE ROW LEVEL SECURITY;'),
        concat(t.back, k.back, 'ALTER TABLE ' || forced || ' FORCE ROW LEVEL SECURITY;'),
        (SELECT relname FROM pg_class WHERE oid = root), root
      FROM pg_class c, coalesce(pg_partition_root(c.oid), c.oid::regclass) AS root,
      LATERAL (SELECT CASE WHEN row_security_active(c.oid) THEN c.oid::regclass END) AS f (forced),
      LATERAL (
        SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', c.oid::regclass, conname), ''),
               string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s;', c.oid::regclass, conname,
                                 pg_get_constraintdef(k.oid)), '')
        FROM pg_constraint k WHERE conrelid = c.oid AND contype = 'c' AND NOT convalidated
          AND coninhcount = 0 AND NOT relhassubclass) AS k (off, back),
      LATERAL (
        SELECT string_agg(format('ALTER TABLE ONLY %s DISABLE %s;', c.oid::regclass, what), '')
                 AS off,
               string_agg(format('ALTER TABLE ONLY %s ENABLE %s %s;', c.oid::regclass,
                                 CASE fires WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END,
                                 what), '') AS back
        FROM (SELECT format('TRIGGER %I', tgname), tgenabled FROM pg_trigger
              WHERE tgrelid = c.oid AND NOT tgisinternal
              UNION ALL SELECT format('RULE %I', rulename), ev_enabled FROM pg_rewrite
              WHERE ev_class = c.oid) AS each (what, fires)
        WHERE fires = 'A' OR fires <> 'D'
          AND (fires = 'O') = (current_setting('session_replication_role') <> 'replica')) AS t
      WHERE c.oid = ANY ({}) AND relkind = 'r' ORDER BY c.oid::regclass::text)",
                                                    catalog.relations));
  std::map<std::int64_t, db::Relation> relations = db::read_relations(session, catalog.relations);
  for (std::size_t i = 0; i < tables.rows.size(); ++i) {
    const db::Relation& relation = relations.at(tables.integer(i));
    WatchedTable& table = catalog.tables[static_cast<std::int64_t>(i)];
    table = {relation.name,     relation.bare_name, relation.row_type, {},
             tables.text(i, 1), tables.text(i, 2),  tables.text(i, 3), tables.text(i, 4)};
    for (const db::Relation::Column& column : relation.columns)
      table.columns.push_back(column_of(column, relation, catalog));
  }
  for (const auto& [oid, relation] : relations) {
    if (relation.kind != 'r' && relation.kind != 'p') continue;
    std::set<std::string>& parents = catalog.parents[relation.bare_name];
    for (const auto& entry : relation.references) parents.insert(entry.second.table.bare());
  }
}

std::set<std::string> names_from(db::Session& session, const std::string& sql) {
  const db::Rows found = session.query(sql);
  std::set<std::string> names;
  for (std::size_t i = 0; i < found.rows.size(); ++i) names.insert(found.text(i));
  return names;
}

/// A query for the routines whose text matches the pattern, and for those that call them.
std::string callers_of(const std::string& pattern, const std::string& routines) {
  return fmt::format(R"(
      WITH RECURSIVE routines AS ({}), found AS (
        SELECT proname FROM routines WHERE prosrc ~* {}
        UNION SELECT r.proname FROM routines r, found f WHERE strpos(r.prosrc, f.proname) > 0)
      SELECT proname FROM found)",
                     routines, db::quote(pattern));
}

}  // namespace

std::string obstacle_in_body(const std::string& body) {
  for (const auto& [pattern, obstacle] : unseen_changes) {
    if (std::regex_search(one_line(body), std::regex(pattern, std::regex::icase))) return obstacle;
  }
  return {};
}

Catalog read_catalog(db::Session& session) {
  Catalog catalog;
  catalog.relations = owned_relations(session);
  read_plain_types(session, catalog);
  read_tables(session, catalog);
  const std::string routines = fmt::format(R"(
      SELECT proname, prosrc FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
      JOIN pg_language l ON l.oid = prolang
      WHERE {} AND provolatile <> 'i' AND lanname NOT IN ('c', 'internal'))",
                                           not_system);
  catalog.opaque = names_from(session, fmt::format(R"(
      SELECT proname FROM ({}) AS routines UNION SELECT relname FROM pg_class c
      WHERE oid = ANY ({}) AND (relhasrules OR relrowsecurity OR relhassubclass
        OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)))",
                                                   routines, catalog.relations));
  const std::string triggered =
      "SELECT relname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE NOT tgisinternal";
  catalog.opaque_to_writes = names_from(session, triggered + R"(
      UNION SELECT relname FROM pg_constraint JOIN pg_class c ON c.oid = confrelid
      WHERE confupdtype IN ('c', 'n', 'd') OR confdeltype IN ('c', 'n', 'd'))");
  catalog.deferring_tables = names_from(session, triggered + " AND tgdeferrable");
  catalog.committing_routines =
      names_from(session, callers_of("[[:<:]](commit|rollback)[[:>:]]", routines));
  catalog.volatile_functions = names_from(session, routines + " AND provolatile = 'v'");
  catalog.skipping_functions =
      names_from(session, callers_of("skip[[:space:]]+locked|pg_try_advisory", routines));
  catalog.writing_functions =
      names_from(session, callers_of("[[:<:]](insert[[:space:]]+into|delete[[:space:]]+from|"
                                     "merge[[:space:]]+into|update[[:>:]][^;]*[[:<:]]set)[[:>:]]",
                                     routines + " AND provolatile = 'v'"));
  for (const auto& [pattern, obstacle] : unseen_changes) {
    const std::string sql = fmt::format(R"(
        WITH callers AS ({}) SELECT proname FROM callers
        UNION SELECT relname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
        JOIN pg_proc p ON p.oid = tgfoid JOIN callers USING (proname))",
                                        callers_of(pattern, routines));
    for (const std::string& name : names_from(session, sql)) catalog.obstacles[name] = obstacle;
  }
  catalog.known_words = db::known_words(session);
  return catalog;
}

}  // namespace pgconc::explore
