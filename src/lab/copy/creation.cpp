#include "creation.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"

namespace pgconc::lab {

void create_empty_database(const std::string& encoding_and_locale, const CopyOptions& options,
                           const std::function<void(const std::string&)>& create) {
  // An unknown locale, an encoding that does not suit it, or an option of a newer server.
  const auto is_unavailable = [](const db::SqlError& error) {
    constexpr std::string_view states[] = {"42809", "22023", "42601", "0A000", "42P17"};
    return contains(states, error.sqlstate());
  };
  const std::string empty = "TEMPLATE = template0 ";
  std::string problem;
  try {
    return create(empty + encoding_and_locale);
  } catch (const db::SqlError& error) {
    if (!is_unavailable(error)) throw;
    problem = split(error.what(), '\n')[0];
  }
  const Strings words = split(encoding_and_locale, ' ');
  const std::string encoding =
      words.size() > 2 && words[0] == "ENCODING" ? "ENCODING = " + words[2] : "";
  // The first knows the capitals of all letters, but suits UTF8 alone.
  for (const std::string locale : {"C.UTF-8", "C"}) {
    try {
      create(fmt::format("{0}{1} LC_COLLATE = '{2}' LC_CTYPE = '{2}'", empty, encoding, locale));
    } catch (const db::SqlError& error) {
      if (locale == "C" || !is_unavailable(error)) throw;
      continue;
    }
    return options.warn(fmt::format(
        "The copy has the locale {}, so text sorts in another order and at another speed than in "
        "the source. The server refused the source's locale: {}.",
        locale, problem));
  }
}

int provide_roles(db::Session& session, const std::set<std::string>& roles) {
  int created = 0;
  for (const std::string& role : roles) {
    // It fails for a role that exists, and for a reserved name.
    if (!db::query_if_supported(session, "CREATE ROLE " + db::quote_name(role))) continue;
    ++created;
    // A dump has no memberships, and triggers and foreign keys act as their owners.
    db::query_if_supported(session,
                           "GRANT pg_read_all_data, pg_write_all_data TO " + db::quote_name(role));
  }
  return created;
}

}  // namespace pgconc::lab
