#include "pgconc/db/known_words.hpp"

#include "pgconc/results/server_text.hpp"

namespace pgconc::db {
namespace {

/// An object that initdb did not make has a number from 16384 on.
constexpr const char* known_words_sql = R"(
    SELECT string_agg(words, ' ') FROM (
      SELECT relname::text FROM pg_catalog.pg_class WHERE oid >= 16384
      UNION SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid >= 16384
      UNION SELECT typname::text FROM pg_catalog.pg_type WHERE oid >= 16384
      UNION SELECT nspname::text FROM pg_catalog.pg_namespace
      UNION SELECT proname::text FROM pg_catalog.pg_proc WHERE oid >= 16384
      UNION SELECT prosrc FROM pg_catalog.pg_proc
            WHERE oid >= 16384 AND prosrc ~* 'raise|assert|error') AS known (words))";

/// Of "file:line:column: ", or 0.
std::size_t length_of_place(const std::string& text) {
  const std::size_t end = text.find(": ");
  const Strings parts = split(text.substr(0, end), ':');
  return end != std::string::npos && parts.size() > 2 && to_integer(parts.back()) ? end + 2 : 0;
}

}  // namespace

std::string known_words(Session& session) {
  try {
    return session.query(known_words_sql).text();
  } catch (const RunError&) {
    return {};
  }
}

std::string without_values(const SqlError& error, const std::string& known) {
  const std::string text = error.what();
  const std::size_t start = length_of_place(text);
  // libpqxx does not tell the source file, but a function's context names RAISE in any language.
  const bool is_raised = !error.sqlstate().empty() && has_text(text, " RAISE");
  return text.substr(0, start) +
         results::without_values({text.substr(start), error.sqlstate(), is_raised, known});
}

}  // namespace pgconc::db
