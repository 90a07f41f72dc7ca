#include "pgconc/sql/routines.hpp"

#include "token_reader.hpp"

namespace pgconc::sql {

const std::string* routine_body_in(const Statement& statement) {
  TokenReader reader(statement);
  if (!reader.skip({"create"})) return nullptr;
  reader.skip({"or", "replace"});
  if (!reader.skip_any({"function", "procedure"})) return nullptr;
  while (reader.skip_past("as")) {
    if (reader.peek().kind == Token::Kind::string) return &reader.peek().text;
  }
  return nullptr;
}

std::vector<Statement> statements_in_body(const std::string& body) {
  const auto starts_command = [](const Token& before, const Token& token) {
    return is_any(before, {"begin", "then", "else", "loop"}) &&
           is_any(token, {"create", "drop", "truncate", "alter", "refresh", "copy"});
  };
  std::vector<Statement> steps;
  for (const Statement& statement : classify(body)) {
    const std::vector<Token>& tokens = statement.tokens;
    steps.push_back(statement);
    // What leads up to the command, as IF ... THEN does, is a step of its own.
    if (const auto opener = std::adjacent_find(tokens.begin(), tokens.end(), starts_command);
        opener != tokens.end()) {
      steps.back().tokens.assign(tokens.begin(), opener + 1);
      steps.emplace_back(statement).tokens.assign(opener + 1, tokens.end());
    }
    TokenReader reader(statement);
    if (!reader.skip_past("execute")) continue;
    reader.skip({"format", "("});
    if (reader.peek().kind != Token::Kind::string) continue;
    for (Statement& inner : classify(reader.peek().text)) steps.push_back(std::move(inner));
  }
  return steps;
}

bool builds_destructive_sql(const Statement& statement) {
  for (TokenReader reader(statement); !reader.at_end();) {
    const Token& token = reader.take();
    if (token.kind != Token::Kind::string) continue;
    const std::string first_word = to_lower(split(one_line(token.text), ' ').front());
    if (contains(Spellings{"drop", "truncate", "alter", "delete"}, first_word) &&
        (contains(token.text, '%') || reader.sees({"|"})))
      return true;
  }
  return false;
}

std::vector<SequenceCall> sequence_calls(const Statement& statement) {
  std::vector<SequenceCall> calls;
  for (TokenReader reader(statement); !reader.at_end();) {
    const Token& function = reader.take();
    if (!is_any(function, {"nextval", "setval"}) || !reader.skip({"("})) continue;
    SequenceCall& call = calls.emplace_back(SequenceCall{function.text});
    reader.skip({"pg_catalog", "."});
    call.names_table = reader.skip({"pg_get_serial_sequence", "("});
    if (reader.peek().kind == Token::Kind::string && !reader.peek(1).is("|"))
      call.name = reader.peek().text;
  }
  return calls;
}

}  // namespace pgconc::sql
