#include "catalog.hpp"

#include <fmt/core.h>

namespace pgconc::lab {
namespace {

/// As JSON, since the columns differ between versions.
constexpr const char* options_sql = R"(
  SELECT concat_ws(' ',
    'ENCODING = ' || quote_literal(pg_encoding_to_char(encoding)),
    'LC_COLLATE = ' || quote_literal(datcollate), 'LC_CTYPE = ' || quote_literal(datctype),
    CASE j->>'datlocprovider' WHEN 'c' THEN 'LOCALE_PROVIDER = libc'
                              WHEN 'i' THEN 'LOCALE_PROVIDER = icu ICU_LOCALE = ' || locale
                              WHEN 'b' THEN 'LOCALE_PROVIDER = builtin BUILTIN_LOCALE = ' || locale END,
    'ICU_RULES = ' || quote_literal(j->>'daticurules'))
  FROM pg_catalog.pg_database d, to_jsonb(d) j,
       quote_literal(coalesce(j->>'datlocale', j->>'daticulocale')) locale
  WHERE datname = current_database())";

/// The one that takes precedence comes last. SET takes a list of names as one string for each.
constexpr const char* settings_sql = R"sql(
  SELECT name, quote_ident(name) || ' TO ' ||
    CASE WHEN name = 'search_path' OR name ~ '_libraries$' THEN coalesce((
      SELECT string_agg(quote_literal(coalesce(replace(m[1], '""', '"'), m[2])), ', ')
      FROM regexp_matches(value, '"((?:[^"]|"")*)"|([^", ]+)', 'g') m), quote_literal(''))
    ELSE quote_literal(value) END
  FROM pg_catalog.pg_db_role_setting, unnest(setconfig) pair, split_part(pair, '=', 1) name,
       substr(pair, length(name) + 2) value
  WHERE setdatabase = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
    AND (setrole = 0 OR pg_get_userbyid(setrole) = session_user)
  ORDER BY setrole)sql";

/// A table with a foreign table below it would be sampled through that.
constexpr const char* local_tables_sql = R"(
  WITH RECURSIVE remote AS (
    SELECT ftrelid AS id FROM pg_catalog.pg_foreign_table
    UNION SELECT inhparent FROM pg_catalog.pg_inherits JOIN remote ON inhrelid = id)
  SELECT string_agg(oid::regclass::text, ', ') FROM pg_catalog.pg_class
  WHERE EXISTS (SELECT FROM remote) AND relkind IN ('r', 'p', 'm') AND relpersistence <> 't'
    AND oid NOT IN (TABLE remote))";

}  // namespace

void use_encoding(db::Session& session, const std::string& encoding) {
  session.query(fmt::format("SELECT pg_catalog.set_config('client_encoding', {}, false)",
                            encoding.empty() ? "getdatabaseencoding()" : db::quote(encoding)));
}

DatabaseProperties properties_of(db::Session& session) {
  DatabaseProperties properties{
      session.query(options_sql).text(), {}, session.query("SHOW client_encoding").text()};
  const db::Rows settings = session.query(settings_sql);
  for (std::size_t i = 0; i < settings.rows.size(); ++i) {
    if (sql::suits_a_copy(settings.text(i, 0))) properties.settings.push_back(settings.text(i, 1));
  }
  return properties;
}

std::string locale_of(db::Session& session) {
  const std::string options = session.query(options_sql).text();
  if (const std::string icu = option_in(options, "ICU_LOCALE"); !icu.empty()) return icu + " (ICU)";
  const std::string builtin = option_in(options, "BUILTIN_LOCALE");
  return builtin.empty() ? option_in(options, "LC_COLLATE") : builtin + " (builtin)";
}

Roles roles_of(db::Session& session) {
  const db::Rows rows = session.query(
      "SELECT rolname, rolsuper, rolbypassrls, pg_get_userbyid(roleid), "
      "coalesce((to_jsonb(m)->>'inherit_option')::bool, rolinherit) "
      "FROM pg_catalog.pg_roles r LEFT JOIN pg_catalog.pg_auth_members m ON member = r.oid "
      "WHERE rolname !~ '^pg_'");
  Roles roles;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    ServerRole& role = roles[rows.text(i, 0)];
    role.is_superuser = rows.is_true(i, 1);
    role.bypasses_row_security = rows.is_true(i, 2);
    if (rows.rows[i][3]) role.groups[rows.text(i, 3)] |= rows.is_true(i, 4);
  }
  return roles;
}

void analyze_local_tables(db::Session& session) {
  session.query("ANALYZE " + session.query(local_tables_sql).text());
}

}  // namespace pgconc::lab
