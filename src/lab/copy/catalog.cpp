#include "catalog.hpp"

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

}  // namespace

DatabaseProperties properties_of(db::Session& session) {
  DatabaseProperties properties{session.query(options_sql).text(), {}};
  const db::Rows settings = session.query(settings_sql);
  for (std::size_t i = 0; i < settings.rows.size(); ++i) {
    if (suits_a_copy(settings.text(i, 0))) properties.settings.push_back(settings.text(i, 1));
  }
  return properties;
}

}  // namespace pgconc::lab
