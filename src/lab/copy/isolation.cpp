#include "isolation.hpp"

#include <fmt/core.h>
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::lab {
namespace {

constexpr std::string_view outbound_extensions[] = {
    "dblink",   "dblink_plus", "http",      "pg_net",
    "pg_curl",  "plproxy",     "pglogical", "aws_lambda",
    "aws_s3",   "aws_ml",      "azure_ai",  "azure_storage",
    "wrappers", "plsh",        "pg_cron",   "google_ml_integration"};

/// postgres_fdw connects to nothing without a user mapping. It keeps its handler, so that a table
/// with a foreign partition can still be planned.
constexpr const char* guard_sql = R"sql(
  CREATE SCHEMA {name};
  CREATE FUNCTION {name}.guard() RETURNS event_trigger LANGUAGE plpgsql
  SET search_path = pg_catalog SET client_min_messages = error AS $$
  DECLARE
    culprit text := CASE WHEN tg_tag IN ('CREATE SUBSCRIPTION', 'CREATE USER MAPPING') THEN tg_tag END;
    wrapper name;
  BEGIN
    IF tg_tag = 'CREATE EXTENSION' THEN
      SELECT 'the extension ' || extname INTO culprit
      FROM pg_extension WHERE extname = ANY ({extensions}::name[]);
    ELSIF tg_tag = 'CREATE FUNCTION' THEN
      SELECT 'dblink' INTO culprit
      FROM pg_event_trigger_ddl_commands() c JOIN pg_proc p ON p.oid = c.objid
      WHERE c.classid = 'pg_proc'::regclass AND probin ~ 'dblink';
    ELSIF tg_tag = 'CREATE SERVER' THEN
      FOR wrapper IN SELECT fdwname FROM pg_foreign_data_wrapper w JOIN pg_proc p ON p.oid = fdwhandler
                     WHERE proname <> 'postgres_fdw_handler' LOOP
        EXECUTE format('ALTER FOREIGN DATA WRAPPER %I NO HANDLER', wrapper);
      END LOOP;
    END IF;
    IF culprit IS NOT NULL THEN
      RAISE 'a private copy may not reach other servers, so on your own server pgconc refuses %. '
            'Remove it, or use the throwaway cluster', culprit;
    END IF;
  END $$;
  CREATE EVENT TRIGGER {name}_before ON ddl_command_start
    WHEN TAG IN ('CREATE SUBSCRIPTION', 'CREATE USER MAPPING') EXECUTE FUNCTION {name}.guard();
  CREATE EVENT TRIGGER {name}_after ON ddl_command_end
    WHEN TAG IN ('CREATE EXTENSION', 'CREATE FUNCTION', 'CREATE SERVER')
    EXECUTE FUNCTION {name}.guard();
  ALTER EVENT TRIGGER {name}_before ENABLE ALWAYS;
  ALTER EVENT TRIGGER {name}_after ENABLE ALWAYS)sql";

}  // namespace

bool reaches_outside(std::string_view extension) {
  return contains(outbound_extensions, extension);
}

void isolate_database(db::Session& session) {
  // No dump has objects of this name, not even that of another private copy.
  const std::string name = session.query("SELECT pg_catalog.current_database()").text();
  const Strings extensions(std::begin(outbound_extensions), std::end(outbound_extensions));
  try {
    session.query(
        fmt::format(fmt::runtime(guard_sql), fmt::arg("name", name),
                    fmt::arg("extensions", db::quote("{" + join(extensions, ",") + "}"))));
  } catch (const db::SqlError& error) {
    constexpr std::string_view not_allowed[] = {sqlstate::insufficient_privilege,
                                                sqlstate::feature_not_supported};
    if (!contains(not_allowed, error.sqlstate())) throw;
  }
}

}  // namespace pgconc::lab
