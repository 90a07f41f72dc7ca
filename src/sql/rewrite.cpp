#include "pgconc/sql/rewrite.hpp"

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
