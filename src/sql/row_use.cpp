#include "row_use.hpp"

#include "pgconc/base/text.hpp"

namespace pgconc::sql {
namespace {

/// It is one of the user's: no function, and no part of the catalog.
bool has_table_at(const Statement& statement, std::size_t position) {
  const std::vector<Token>& tokens = statement.tokens;
  if (statement.has_at(position, {"only"})) ++position;
  for (; position < tokens.size() && tokens[position].is_name(); position += 2) {
    if (starts_with(tokens[position].text, "pg_")) return false;
    if (!statement.has_at(position + 1, {"."})) return !statement.has_at(position + 1, {"("});
  }
  return false;
}

bool reads_table(const Statement& statement) {
  for (std::size_t i = 0; i < statement.tokens.size(); ++i) {
    const Token& token = statement.tokens[i];
    if ((token.is("from") || token.is("join") || token.is("table")) &&
        has_table_at(statement, i + 1))
      return true;
  }
  return false;
}

/// Any but those with which drivers and scripts commonly wait, lock or set something.
bool calls_function(const Statement& statement) {
  constexpr std::string_view idle[] = {"select",          "set_config", "now",    "version",
                                       "current_setting", "nextval",    "random", "cast"};
  for (std::size_t i = 0; i < statement.tokens.size(); ++i) {
    const Token& token = statement.tokens[i];
    if (token.is_name() && statement.has_at(i + 1, {"("}) && !starts_with(token.text, "pg_") &&
        !contains(idle, token.text))
      return true;
  }
  return false;
}

}  // namespace

RowUse row_use_of(const Statement& statement) {
  const auto begins_with_any = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](std::string_view word) { return statement.starts_with({word}); });
  };
  if (begins_with_any({"update", "delete", "merge"})) return RowUse::updates;
  if (begins_with_any({"execute", "fetch"})) return RowUse::looks;
  if (!begins_with_any({"select", "with", "values", "table", "insert", "("}))
    return statement.writes ? RowUse::unseen : RowUse::none;
  const bool upserts = statement.has({"on", "conflict"});
  const bool updates =
      statement.has({"delete", "from"}) || (statement.has({"update"}) && statement.has({"set"}));
  if (updates && !upserts) return RowUse::updates;
  if (upserts || reads_table(statement)) return RowUse::looks;
  // A trigger may send the row of a plain INSERT elsewhere, and the server then counts none.
  return statement.writes || calls_function(statement) ? RowUse::unseen : RowUse::none;
}

}  // namespace pgconc::sql
