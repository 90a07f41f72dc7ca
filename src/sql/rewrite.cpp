#include "pgconc/sql/rewrite.hpp"

#include <utility>

#include "token_reader.hpp"

namespace pgconc::sql {
namespace {

/// Those before a quote that is never closed.
std::vector<Lexeme> lexemes_of(std::string_view sql) {
  std::vector<Lexeme> lexemes;
  lex(sql, lexemes);
  return lexemes;
}

std::size_t start_in(std::string_view sql, const Lexeme& lexeme) {
  return static_cast<std::size_t>(lexeme.text.data() - sql.data());
}

std::size_t end_in(std::string_view sql, const Lexeme& lexeme) {
  return start_in(sql, lexeme) + lexeme.text.size();
}

/// An operator is a token for each character, and 1.5 is three. No comment may come of joining.
bool is_one_with(const Token& left, const Token& right) {
  if (left.kind == Token::Kind::number) return right.is(".");
  if (left.is(".") && right.kind == Token::Kind::number) return true;
  return left.kind == Token::Kind::symbol && right.kind == Token::Kind::symbol && !right.is("-") &&
         !right.is("*");
}

}  // namespace

ParameterSplit split_at_parameters(std::string_view sql) {
  ParameterSplit split;
  std::size_t copied = 0;
  for (const Lexeme& lexeme : lexemes_of(sql)) {
    if (lexeme.kind != Token::Kind::parameter) continue;
    split.pieces.push_back(sql.substr(copied, start_in(sql, lexeme) - copied));
    split.numbers.push_back(parameter_number(lexeme.text));
    copied = end_in(sql, lexeme);
  }
  split.pieces.push_back(sql.substr(copied));
  return split;
}

std::string replace_quoted(std::string_view sql,
                           const std::function<std::string(std::string_view)>& replace) {
  std::string text;
  std::size_t copied = 0;
  for (const Lexeme& lexeme : lexemes_of(sql)) {
    if (lexeme.kind != Token::Kind::string && lexeme.kind != Token::Kind::quoted_name) continue;
    text.append(sql.substr(copied, start_in(sql, lexeme) - copied)).append(replace(lexeme.text));
    copied = end_in(sql, lexeme);
  }
  return text.append(sql.substr(copied));
}

std::string without_values(std::string_view sql) {
  std::vector<Lexeme> lexemes;
  const bool is_whole = lex(sql, lexemes);
  std::string text;
  std::size_t copied = 0;
  for (const Lexeme& lexeme : lexemes) {
    const bool is_value = lexeme.kind == Token::Kind::string || lexeme.kind == Token::Kind::number;
    text.append(copied == start_in(sql, lexeme) ? "" : " ").append(is_value ? "?" : lexeme.text);
    copied = end_in(sql, lexeme);
  }
  return is_whole ? text : text + " …";
}

std::string_view without_trailing_comments(std::string_view sql) {
  std::vector<Lexeme> lexemes;
  return sql.substr(0, lex(sql, lexemes) && !lexemes.empty() ? end_in(sql, lexemes.back()) : 0);
}

std::string_view from_keyword(std::string_view sql, std::string_view keyword) {
  for (const Lexeme& lexeme : lexemes_of(sql)) {
    if (to_lower(lexeme.text) == keyword) return sql.substr(start_in(sql, lexeme));
  }
  return {};
}

std::string_view where_condition(std::string_view sql) {
  constexpr std::string_view ends[] = {"returning", "for", "order", "group", "limit", ";"};
  std::optional<std::size_t> start;
  std::size_t end = 0;
  int depth = 0;
  for (const Lexeme& lexeme : lexemes_of(sql)) {
    const std::string word = to_lower(lexeme.text);
    depth += word == "(" ? 1 : word == ")" ? -1 : 0;
    if (start && depth == 0 && contains(ends, word)) break;
    end = end_in(sql, lexeme);
    if (!start && depth == 0 && word == "where") start = end;
  }
  return start ? trim(sql.substr(*start, end - *start)) : std::string_view();
}

std::string with_statement_before_queries(std::string_view body, std::string_view statement) {
  constexpr std::string_view queries[] = {"select", "perform", "execute", "insert",
                                          "update", "delete",  "merge"};
  std::string text;
  std::size_t copied = 0;
  std::size_t gap = 0;  // where a statement may stand; 0 for nowhere
  bool declares = false;
  for (const Lexeme& lexeme : lexemes_of(body)) {
    const std::string word = to_lower(lexeme.text);
    declares = word == "declare" || (declares && word != "begin");
    if (word == "begin" || word == ";") gap = declares ? 0 : end_in(body, lexeme);
    if (gap == 0 || !contains(queries, word)) continue;
    text.append(body.substr(copied, gap - copied)).append(" ").append(statement);
    copied = std::exchange(gap, 0);
  }
  return text.append(body.substr(copied));
}

std::string with_null_parameters(const Statement& statement) {
  std::string sql;
  for (TokenReader reader(statement); !reader.at_end();) {
    if (!is_one_with(reader.peek(-1), reader.peek())) sql += ' ';
    const Token& token = reader.take();
    if (token.kind == Token::Kind::string) {
      sql += "E'" + replace_all(replace_all(token.text, "\\", "\\\\"), "'", "''") + "'";
    } else {
      sql += token.kind == Token::Kind::quoted_name ? quoted_name(token.text)
             : token.kind == Token::Kind::parameter ? "NULL"
             : token.is(";")                        ? " "
                                                    : token.text;
    }
  }
  return sql;
}

std::string_view leading_string(std::string_view sql) {
  const std::vector<Lexeme> lexemes = lexemes_of(sql);
  const bool leads =
      !lexemes.empty() && lexemes[0].kind == Token::Kind::string && start_in(sql, lexemes[0]) == 0;
  return leads ? lexemes[0].text : std::string_view();
}

std::optional<std::string> string_value(std::string_view sql) {
  const std::vector<Statement> statements = classify(sql);
  if (statements.size() != 1 || statements[0].tokens.size() != 1) return std::nullopt;
  const Token& token = statements[0].tokens[0];
  return token.kind == Token::Kind::string ? std::optional(token.text) : std::nullopt;
}

}  // namespace pgconc::sql
