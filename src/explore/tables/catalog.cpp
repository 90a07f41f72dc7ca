#include "catalog.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

constexpr const char* not_system = "nspname !~ '^pg_' AND nspname <> 'information_schema'";
constexpr const char* unguarded_functions =
    "setval|lo_creat|lo_create|lo_from_bytea|lo_import|lo_put|lo_truncate|lo_unlink|lowrite";

std::string relations_in(db::Session& session, const std::optional<Strings>& only) {
  const std::string chosen =
      !only ? "pg_has_role(relowner, 'USAGE')"
            : fmt::format(R"(c.oid = ANY ('{{{0}}}') OR relkind = 'S' AND c.oid IN (
                SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass
                  AND refclassid = classid AND refobjid = ANY ('{{{0}}}')))",
                          join(*only, ","));
  const std::string sql = fmt::format(R"(
      SELECT coalesce(array_agg(c.oid), '{{}}') FROM pg_class c
      JOIN pg_namespace n ON n.oid = relnamespace
      WHERE {} AND relkind IN ('r', 'p', 'v', 'm', 'S') AND ({}))",
                                      not_system, chosen);
  return db::quote(session.query(sql).text()) + "::oid[]";
}

void read_tables(db::Session& session, Catalog& catalog) {
  const db::Rows tables = session.query(fmt::format(R"(
      SELECT c.oid, c.oid::regclass, relname, reltype::regtype, t.off, t.back
      FROM pg_class c, LATERAL (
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
      WHERE c.oid = ANY ({}) AND relkind = 'r')",
                                                    catalog.relations));
  for (std::size_t i = 0; i < tables.rows.size(); ++i) {
    catalog.tables[tables.integer(i)] = {tables.text(i, 1), tables.text(i, 2),
                                         tables.text(i, 3), {},
                                         tables.text(i, 4), tables.text(i, 5)};
  }
  const db::Rows columns = session.query(fmt::format(R"(
      SELECT attrelid, attname, attgenerated <> '', attidentity = 'a',
        EXISTS (SELECT FROM pg_index
                WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)),
        EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND (indisunique OR indisexclusion)
                  AND (attnum = ANY (indkey) OR indexprs IS NOT NULL OR indpred IS NOT NULL))
      FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
      WHERE attrelid = ANY ({}) AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
      ORDER BY attnum)",
                                                     catalog.relations));
  for (std::size_t i = 0; i < columns.rows.size(); ++i) {
    catalog.tables.at(columns.integer(i))
        .columns.push_back({columns.text(i, 1), columns.is_true(i, 2), columns.is_true(i, 3),
                            columns.is_true(i, 4), columns.is_true(i, 5)});
  }
}

std::set<std::string> names_from(db::Session& session, const std::string& sql) {
  const db::Rows found = session.query(sql);
  std::set<std::string> names;
  for (std::size_t i = 0; i < found.rows.size(); ++i) names.insert(found.text(i));
  return names;
}

void read_neighbours(db::Session& session, Catalog& catalog) {
  const db::Rows found = session.query(fmt::format(R"(
      SELECT c.relname, other.relname FROM pg_class c
      LEFT JOIN pg_constraint k ON contype = 'f' AND c.oid IN (conrelid, confrelid)
      LEFT JOIN pg_class other ON other.oid IN (conrelid, confrelid) AND other.oid <> c.oid
      WHERE c.oid = ANY ({}) AND c.relkind IN ('r', 'p'))",
                                                   catalog.relations));
  for (std::size_t i = 0; i < found.rows.size(); ++i) {
    std::set<std::string>& neighbours = catalog.neighbours[found.text(i)];
    if (found.rows[i][1]) neighbours.insert(found.text(i, 1));
  }
}

/// A query for the routines whose text matches the pattern, and for those that call them.
std::string callers_of(const std::string& pattern, const std::string& routines) {
  return fmt::format(R"(
      WITH RECURSIVE routines AS ({}), found AS (
        SELECT proname FROM routines WHERE prosrc ~* '{}'
        UNION SELECT r.proname FROM routines r, found f WHERE strpos(r.prosrc, f.proname) > 0)
      SELECT proname FROM found)",
                     routines, pattern);
}

}  // namespace

Catalog read_catalog(db::Session& session, const std::optional<Strings>& only) {
  Catalog catalog;
  catalog.relations = relations_in(session, only);
  read_tables(session, catalog);
  read_neighbours(session, catalog);
  const std::string routines = fmt::format(R"(
      SELECT proname, prosrc FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
      JOIN pg_language l ON l.oid = prolang
      WHERE {} AND provolatile <> 'i' AND lanname NOT IN ('c', 'internal'))",
                                           not_system);
  catalog.opaque = names_from(session, fmt::format(R"(
      SELECT proname FROM ({}) AS routines UNION SELECT relname FROM pg_class c
      WHERE oid = ANY ({}) AND (relhasrules OR relrowsecurity
        OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)
        OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)))",
                                                   routines, catalog.relations));
  catalog.volatile_functions = names_from(session, routines + " AND provolatile = 'v'");
  catalog.skipping_functions =
      names_from(session, callers_of("skip[[:space:]]+locked|pg_try_advisory", routines));
  if (!only) return catalog;
  const std::string pattern = fmt::format("[[:<:]]({})[[:>:]]", unguarded_functions);
  catalog.unguarded = names_from(
      session, fmt::format(R"(
      WITH callers AS ({}) SELECT proname FROM callers
      UNION SELECT unnest(string_to_array('{}', '|'))
      UNION SELECT relname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
      JOIN pg_proc p ON p.oid = tgfoid JOIN callers USING (proname) WHERE tgrelid = ANY ({}))",
                           callers_of(pattern, routines), unguarded_functions, catalog.relations));
  return catalog;
}

}  // namespace pgconc::explore
