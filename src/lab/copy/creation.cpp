#include "creation.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::lab {
namespace {

/// "de_DE" for "de_DE.utf8" or "de-DE"; "C" for a locale that sorts by code point.
std::string language_of(const std::string& locale) {
  const std::string name = replace_all(locale.substr(0, locale.find_first_of(".@")), "-", "_");
  if (name == "C" || name == "POSIX" || name == "PG_UNICODE_FAST") return "C";
  // Windows has names such as "English_United States.1252".
  return name.empty() || split(name, '_')[0].size() > 3 ? "en_US" : name;
}

struct LocaleChoice {
  std::string name;
  std::string options;
};

/// The nearest to `wanted` first. Few machines have many locales, but ICU brings them all.
std::vector<LocaleChoice> locales_like(const std::string& wanted, const std::string& libc) {
  const auto plain = [](const std::string& locale) {
    return fmt::format("LC_COLLATE = {0} LC_CTYPE = {0}", db::quote(locale));
  };
  std::vector<LocaleChoice> choices;
  if (const std::string language = language_of(wanted); language != "C") {
    choices.push_back({language + ".UTF-8", libc + plain(language + ".UTF-8")});
    const std::string tag = replace_all(language, "_", "-");
    for (const char* base : {"C.UTF-8", "C"}) {
      choices.push_back({tag + " (ICU)", fmt::format("LOCALE_PROVIDER = icu ICU_LOCALE = {} {}",
                                                     db::quote(tag), plain(base))});
    }
  }
  // The first knows the capitals of all letters, but suits UTF8 alone.
  for (const char* locale : {"C.UTF-8", "C"}) choices.push_back({locale, libc + plain(locale)});
  return choices;
}

/// Without what a server may be too old for, or what needs the source's own administrator.
std::string plain_grant(const std::string& statement) {
  if (has_text(statement, " ON "))
    return replace_all(replace_all(statement, "MAINTAIN,", ""), ",MAINTAIN", "");
  if (has_text(statement, "INHERIT FALSE")) return "";
  return statement.substr(0, std::min(statement.find(" WITH "), statement.find(" GRANTED BY ")));
}

}  // namespace

void create_empty_database(const std::string& encoding_and_locale, int server_major,
                           const CopyOptions& options,
                           const std::function<void(const std::string&)>& create) {
  std::string problem;
  const auto try_to_create = [&](const std::string& rest) {
    try {
      create("TEMPLATE = template0 " + rest);
      return true;
    } catch (const db::SqlError& error) {
      // An unknown locale, an encoding that does not suit it, or an option of a newer server.
      constexpr std::string_view unavailable[] = {
          sqlstate::wrong_object_type, sqlstate::invalid_parameter_value, sqlstate::syntax_error,
          sqlstate::feature_not_supported, sqlstate::invalid_object_definition};
      if (!contains(unavailable, error.sqlstate())) throw;
      if (problem.empty()) problem = error.what();
      return false;
    }
  };
  const auto given = [&](const char* option) { return option_in(encoding_and_locale, option); };
  // Otherwise the provider would be that of the server's template0.
  const std::string libc = server_major >= 15 ? "LOCALE_PROVIDER = libc " : "";
  std::string wanted;
  for (const char* option : {"ICU_LOCALE", "BUILTIN_LOCALE", "LC_COLLATE", "LOCALE"}) {
    if (wanted.empty()) wanted = given(option);
  }
  if (!wanted.empty() &&
      try_to_create((given("LOCALE_PROVIDER").empty() ? libc : "") + encoding_and_locale))
    return;
  const std::string encoding = given("ENCODING").empty() ? "UTF8" : given("ENCODING");
  for (const LocaleChoice& choice : locales_like(wanted, libc)) {
    if (!try_to_create(fmt::format("ENCODING = {} {}", db::quote(encoding), choice.options)))
      continue;
    // The same name from another provider sorts alike.
    if (wanted.empty() || wanted == choice.name) return;
    return options.warn(fmt::format(
        "The copy has the locale {}, so some text sorts in another order or at another speed than "
        "in the source. The server refused the source's locale, {}: {}.",
        choice.name, wanted, problem));
  }
  throw RunError(fmt::format("cannot create a database in the encoding {}: {}", encoding, problem));
}

void provide_roles(db::Session& session, const std::set<std::string>& roles) {
  for (const std::string& role : roles) {
    // It fails for a role that exists, and for a reserved name.
    if (!db::query_if_supported(session, "CREATE ROLE " + db::quote_name(role))) continue;
    // A dump has no memberships, and triggers and foreign keys act as their owners.
    db::query_if_supported(session,
                           "GRANT pg_read_all_data, pg_write_all_data TO " + db::quote_name(role));
  }
}

void copy_roles(db::Session& session, const Roles& roles) {
  // Before 16 a role inherits from all its groups or from none.
  const bool chooses_each = session.server_version() >= 160000;
  Strings grants;
  for (const auto& [name, role] : roles) {
    const bool inherits =
        role.groups.empty() || any_of(role.groups, [](const auto& group) { return group.second; });
    // It fails for the cluster's own superuser.
    db::query_if_supported(session, fmt::format("CREATE ROLE {} {} {} {}", db::quote_name(name),
                                                role.is_superuser ? "SUPERUSER" : "",
                                                role.bypasses_row_security ? "BYPASSRLS" : "",
                                                inherits ? "" : "NOINHERIT"));
    for (const auto& [group, is_inherited] : role.groups) {
      if (!chooses_each && is_inherited != inherits) continue;
      grants.push_back(
          fmt::format("GRANT {} TO {}{}", db::quote_name(group), db::quote_name(name),
                      chooses_each ? fmt::format(" WITH INHERIT {}", is_inherited) : ""));
    }
  }
  // One fails for a predefined role that only a newer server has.
  for (const std::string& grant : grants) db::query_if_supported(session, grant);
}

void provide_schemas(db::Session& session, const std::set<std::string>& schemas) {
  // It fails for one that exists.
  for (const std::string& schema : schemas)
    db::query_if_supported(session, "CREATE SCHEMA " + db::quote_name(schema));
}

void grant_again(db::Session& session, const Strings& statements) {
  for (const std::string& statement : statements) {
    if (const std::string plain = plain_grant(statement); !plain.empty())
      db::query_if_supported(session, plain);
  }
}

}  // namespace pgconc::lab
