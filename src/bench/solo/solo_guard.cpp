#include "solo_guard.hpp"

#include <fmt/core.h>

namespace pgconc::bench {
namespace {

/// dblink is a foreign data wrapper too.
constexpr const char* reaches_outside = R"(
    SELECT EXISTS (SELECT FROM pg_foreign_data_wrapper)
        OR EXISTS (SELECT FROM pg_language WHERE lanispl AND NOT lanpltrusted)
        OR EXISTS (SELECT FROM pg_proc WHERE oid >= 16384 AND prosrc ~* '[[:<:]]copy[[:>:]]|lo_export'))";

/// With the sequences of their columns.
constexpr const char* own_relations = R"(
    WITH marked AS (
      SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE {} AND c.oid >= 16384)
    SELECT ARRAY(TABLE marked UNION SELECT objid FROM pg_depend
                 WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjsubid > 0
                   AND refobjid IN (TABLE marked)))";

/// Code that a write runs, and that no plan names. Built-in functions have no entry in pg_depend.
constexpr const char* has_hidden_code = R"(
    SELECT EXISTS (SELECT FROM pg_trigger WHERE NOT tgisinternal)
        OR EXISTS (SELECT FROM pg_event_trigger)
        OR EXISTS (
      SELECT FROM pg_depend d
      LEFT JOIN pg_proc p ON d.refclassid = 'pg_proc'::regclass AND p.oid = d.refobjid
      LEFT JOIN pg_class s ON d.refclassid = 'pg_class'::regclass AND s.oid = d.refobjid
      LEFT JOIN pg_attrdef a ON d.classid = 'pg_attrdef'::regclass AND a.oid = d.objid
      WHERE d.classid::regclass::text IN
            ('pg_attrdef', 'pg_constraint', 'pg_operator', 'pg_cast', 'pg_policy', 'pg_type')
        AND d.objid >= 16384 AND (a.oid IS NULL OR a.adrelid = ANY({0}))
        AND (p.prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('internal', 'c'))
             OR s.relkind = 'S' AND s.oid <> ALL({0}))))";

/// The locks that planning took show the tables. The plan shows the functions and sequences, also
/// those of views and defaults.
constexpr const char* is_harmless = R"sql(
    WITH seen (text) AS (SELECT {1}::text)
    SELECT NOT EXISTS (
             SELECT FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
             WHERE l.pid = pg_backend_pid() AND c.oid <> ALL({0}) AND c.relkind IN ('r', 'p', 'm')
               AND (l.mode NOT IN ('AccessShareLock', 'SIReadLock') OR {2} AND c.oid >= 16384))
       AND NOT EXISTS (
             SELECT FROM seen, regexp_matches(text, '(?:"([^"]+)"|([[:alnum:]_$]+))[[:space:]]*[(]', 'g') AS m
             JOIN pg_proc p ON p.proname = coalesce(m[1], lower(m[2]))::name
             WHERE p.oid >= 16384 OR p.provolatile = 'v' AND p.proname NOT IN (
               'random', 'clock_timestamp', 'gen_random_uuid', 'nextval', 'currval', 'lastval',
               'set_config'))
       AND NOT EXISTS (
             SELECT FROM seen, regexp_matches(
               text, 'nextval"?[[:space:]]*[(](?:''([^'']+)''(?:::regclass)?[)])?', 'gi') AS m
             WHERE (to_regclass(m[1]) = ANY({0})) IS NOT TRUE))sql";

}  // namespace

SoloGuard::SoloGuard(db::Session& session, const Ownership& ownership) : session_(session) {
  may_plan_ = ownership.is_isolated || !session.query(reaches_outside).is_true();
  allows_all_ = may_write_ = may_plan_ && ownership.has_server;
  if (!may_plan_ || allows_all_) return;
  Strings names;
  for (const std::string& name : ownership.objects) names.push_back(db::quote(name));
  const std::string is_own = ownership.has_database
                                 ? "true"
                                 : fmt::format("nspname = {} AND relname = ANY(ARRAY[{}]::name[])",
                                               db::quote(ownership.schema), join(names, ", "));
  const std::string own = session.query(fmt::format(own_relations, is_own)).text();
  own_ = db::quote(own) + "::oid[]";
  may_write_ = own != "{}" && !session.query(fmt::format(has_hidden_code, own_)).is_true();
}

bool SoloGuard::allows(const std::string& command, const std::string& source,
                       bool own_tables_only) {
  if (allows_all_) return true;
  const db::Rows plan = session_.query("EXPLAIN (VERBOSE) " + command);
  std::string text = source;
  for (std::size_t i = 0; i < plan.rows.size(); ++i) text += "\n" + plan.text(i);
  return session_.query(fmt::format(is_harmless, own_, db::quote(text), own_tables_only)).is_true();
}

}  // namespace pgconc::bench
