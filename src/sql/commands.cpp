#include "pgconc/sql/commands.hpp"

#include "token_reader.hpp"

namespace pgconc::sql {

bool may_refuse_transaction(const Statement& statement) {
  return statement.role == Role::maintenance || statement.starts_with({"alter", "system"}) ||
         statement.has_at(1, {"subscription"}) || statement.starts_with({"discard", "all"});
}

bool copies_through_client(const Statement& statement, std::string_view direction) {
  return statement.starts_with({"copy"}) &&
         (statement.has({direction, "stdin"}) || statement.has({direction, "stdout"}));
}

const std::string& prepared_transaction_name(const Statement& statement) {
  return statement.tokens.back().text;
}

std::optional<SearchPathChange> search_path_change(const Statement& statement) {
  TokenReader reader(statement);
  if (reader.skip({"reset"}) && reader.skip_any({"search_path", "all"})) return SearchPathChange();
  if (reader.skip({"select"}) && reader.skip_past("set_config") &&
      reader.peek(1).text == "search_path")
    return SearchPathChange{reader.peek(3).text};
  if (!statement.starts_with({"set"})) return std::nullopt;
  reader.take();
  reader.skip_any({"local", "session"});
  if (!reader.skip_any({"search_path", "schema"})) return std::nullopt;
  if (statement.has({"default"})) return SearchPathChange();
  Strings schemas;
  for (reader.skip({"to"}); !reader.at_end(); reader.take()) {
    if (reader.peek().kind != Token::Kind::symbol)
      schemas.push_back(quoted_name(reader.peek().text));
  }
  return SearchPathChange{join(schemas, ", ")};
}

std::string meta_command_in(std::string_view sql) {
  for (const Statement& statement : classify(sql)) {
    TokenReader reader(statement);
    if (reader.skip_past("\\") && !reader.at_end()) return "\\" + reader.peek().text;
  }
  return {};
}

}  // namespace pgconc::sql
