#include "inner_pauses.hpp"

#include <fmt/core.h>

#include "pgconc/sql/rewrite.hpp"

namespace pgconc::explore {
namespace {

constexpr const char* gate_key = "1885823855, 1851982848";

constexpr const char* stop_function = R"(
    GRANT USAGE ON SCHEMA pgconc_explore TO PUBLIC;
    CREATE FUNCTION pgconc_explore.stop() RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
      IF set_config('pgconc.stops', (current_setting('pgconc.stops')::int - 1)::text, false) = '0'
      THEN
        PERFORM pg_advisory_lock_shared({0}), pg_advisory_unlock_shared({0});
      END IF;
      RETURN false;
    END $$;
    GRANT EXECUTE ON FUNCTION pgconc_explore.stop TO PUBLIC)";

/// Others run all their queries on one snapshot, or may run where no setting can change.
constexpr const char* volatile_routines_sql = R"(
    SELECT pg_get_functiondef(p.oid), prosrc, lanname = 'sql' FROM pg_proc p
    JOIN pg_language l ON l.oid = prolang JOIN pg_namespace n ON n.oid = pronamespace
    WHERE p.oid >= 16384 AND nspname !~ '^pg_' AND nspname <> 'pgconc_explore'
      AND lanname IN ('plpgsql', 'sql') AND provolatile = 'v' AND proparallel = 'u'
      AND pg_has_role(proowner, 'USAGE')
      AND NOT EXISTS (SELECT FROM pg_depend
                      WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'))";

/// Unlike PERFORM, an IF leaves FOUND as it is.
std::string body_with_stops(std::string_view body, bool is_sql) {
  return sql::with_statement_before_queries(
      body,
      is_sql ? fmt::format("SELECT {};", stop_here) : fmt::format("IF {} THEN END IF;", stop_here));
}

}  // namespace

void add_stops(db::Session& session) {
  session.query(fmt::format(stop_function, gate_key));
  const db::Rows routines = session.query(volatile_routines_sql);
  for (std::size_t i = 0; i < routines.rows.size(); ++i) {
    const std::string body = routines.text(i, 1);
    const std::string stopping = body_with_stops(body, routines.is_true(i, 2));
    if (stopping == body) continue;
    std::string definition = routines.text(i);
    try {
      session.query(definition.replace(definition.rfind(body), body.size(), stopping));
    } catch (const db::SqlError&) {
      // It stays as it was, and only a free run can show a race within it.
    }
  }
}

std::string with_stops(const std::string& block) {
  return sql::replace_quoted(block, [](std::string_view quoted) {
    const std::optional<std::string> body = sql::string_value(quoted);
    return body ? " " + db::quote(body_with_stops(*body, false)) : std::string(quoted);
  });
}

std::string counting_stops(int stop) {
  return fmt::format("SET pgconc.stops = '{}'", stop == 0 ? "" : std::to_string(stop));
}

void close_gate(db::Session& observer) {
  observer.query(fmt::format("SELECT pg_advisory_lock({})", gate_key));
}

void open_gate(db::Session& observer) {
  observer.query("SELECT pg_advisory_unlock_all()");
}

}  // namespace pgconc::explore
