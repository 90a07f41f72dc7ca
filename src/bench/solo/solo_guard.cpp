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
/// those of views and defaults. It does not show what a trigger queries, or a row's partition.
constexpr const char* risks_sql = R"sql(
    WITH seen (text) AS (SELECT {1}::text),
    written AS (
      SELECT c.oid, relkind FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
      WHERE l.pid = pg_backend_pid() AND c.relkind IN ('r', 'p', 'm')
        AND l.mode NOT IN ('AccessShareLock', 'SIReadLock'))
    SELECT EXISTS (
             SELECT FROM seen, regexp_matches(text, '(?:"([^"]+)"|([[:alnum:]_$]+))[[:space:]]*[(]', 'g') AS m
             JOIN pg_proc p ON p.proname = coalesce(m[1], lower(m[2]))::name
             WHERE p.oid >= 16384 OR p.provolatile = 'v' AND p.proname NOT IN (
               'random', 'clock_timestamp', 'gen_random_uuid', 'nextval', 'currval', 'lastval',
               'set_config')),
           EXISTS (SELECT FROM written WHERE oid <> ALL({0})) OR EXISTS (
             SELECT FROM seen, regexp_matches(
               text, 'nextval"?[[:space:]]*[(](?:''([^'']+)''(?:::regclass)?[)])?', 'gi') AS m
             WHERE (to_regclass(m[1]) = ANY({0})) IS NOT TRUE),
           EXISTS (SELECT FROM written WHERE relkind <> 'r') OR EXISTS (
             SELECT FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
             WHERE tgrelid IN (SELECT oid FROM written) AND NOT tgisinternal
               AND prosrc ~* '[[:<:]](select|insert|update|delete|merge|perform|execute|call)[[:space:]]'))sql";
enum Risk { calls_code, changes_users_own, hides_work };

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

SoloGuard::Verdict SoloGuard::judge(const std::string& command, const std::string& source,
                                    bool writes) {
  if (allows_all_) return Verdict::runs;
  const std::string text =
      source + "\n" + join(session_.column("EXPLAIN (VERBOSE) " + command), "\n");
  const db::Record risks = session_.records(fmt::format(risks_sql, own_, db::quote(text))).at(0);
  if (risks.is_true(calls_code)) return Verdict::opaque;
  if (!risks.is_true(changes_users_own) && (may_write_ || !writes)) return Verdict::runs;
  return risks.is_true(hides_work) ? Verdict::opaque : Verdict::only_planned;
}

}  // namespace pgconc::bench
