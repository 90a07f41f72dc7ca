#include "pgconc/sql/lexer.hpp"

#include "pgconc/base/text.hpp"

namespace pgconc::sql {
namespace {

std::string_view take_line(Cursor& cursor) {
  return cursor.take_while([](char c) { return c != '\n'; });
}

/// These comments nest.
std::string_view take_block_comment(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  int depth = 0;
  for (std::size_t at = 0; at + 1 < rest.size(); ++at) {
    const std::string_view pair = rest.substr(at, 2);
    if (pair == "/*") {
      ++depth;
      ++at;
    } else if (pair == "*/") {
      ++at;
      if (--depth == 0) return cursor.take(at + 1);
    }
  }
  fail_at(cursor.location(), "this comment is never closed");
}

std::string_view take_quoted(Cursor& cursor, bool backslash_escapes) {
  const std::string_view rest = cursor.rest();
  const char quote = rest[0];
  for (std::size_t at = 1; at < rest.size(); ++at) {
    const bool doubled = rest[at] == quote && cursor.peek(at + 1) == quote;
    if (doubled || (backslash_escapes && rest[at] == '\\')) {
      ++at;
    } else if (rest[at] == quote) {
      return cursor.take(at + 1);
    }
  }
  fail_at(cursor.location(),
          quote == '"' ? "this quoted name is never closed" : "this string is never closed");
}

/// A dollar-quoted string, or just the dollar sign where none starts.
std::string_view take_dollar(Cursor& cursor) {
  std::size_t length = 1;
  if (starts_name(cursor.peek(1))) {
    while (continues_name(cursor.peek(length))) ++length;
  }
  if (cursor.peek(length) != '$') return cursor.take();
  const std::string_view tag = cursor.rest().substr(0, length + 1);
  const std::size_t close = cursor.rest().find(tag, tag.size());
  if (close == std::string_view::npos) {
    fail_at(cursor.location(), "this dollar-quoted string is never closed");
  }
  return cursor.take(close + tag.size());
}

/// What stands between the quotes. Of an escape, only the backslash is taken away.
std::string unquoted(std::string_view text) {
  if (text[0] == '$') {
    const std::size_t tag = text.find('$', 1) + 1;
    return std::string(text.substr(tag, text.size() - 2 * tag));
  }
  const bool escapes = starts_name(text[0]);
  std::string content;
  for (std::size_t at = escapes ? 2 : 1; at + 1 < text.size(); ++at) {
    if (text[at] == text.back() || (escapes && text[at] == '\\')) ++at;
    content += text[at];
  }
  return content;
}

[[gnu::always_inline]] inline Lexeme next_lexeme(Cursor& cursor) {
  using Kind = Token::Kind;
  const std::string_view rest = cursor.rest();
  const auto so_far = [&] { return rest.substr(0, rest.size() - cursor.rest().size()); };
  const char c = cursor.peek();
  if (is_blank(c) || c == '\n') return {std::nullopt, cursor.take()};
  if (c == '-' && cursor.peek(1) == '-') return {std::nullopt, take_line(cursor)};
  if (c == '/' && cursor.peek(1) == '*') return {std::nullopt, take_block_comment(cursor)};
  if (c == '\'') return {Kind::string, take_quoted(cursor, false)};
  if (c == '"') return {Kind::quoted_name, take_quoted(cursor, false)};
  if (is_digit(c)) return {Kind::number, cursor.take_while(is_digit)};
  if (c == '$' && is_digit(cursor.peek(1))) {
    cursor.take();
    cursor.take_while(is_digit);
    return {Kind::parameter, so_far()};
  }
  if (c == '$') {
    const std::string_view text = take_dollar(cursor);
    return {text.size() > 1 ? Kind::string : Kind::symbol, text};
  }
  if (!starts_name(c))
    return {Kind::symbol, cursor.take(c == ':' && cursor.peek(1) == ':' ? 2 : 1)};
  const std::string_view word =
      cursor.take_while([](char each) { return continues_name(each) || each == '$'; });
  if ((word != "e" && word != "E") || cursor.peek() != '\'') return {Kind::word, word};
  take_quoted(cursor, true);
  return {Kind::string, so_far()};
}

}  // namespace

Lexeme take_lexeme(Cursor& cursor) {
  return next_lexeme(cursor);
}

bool lex(std::string_view sql, std::vector<Lexeme>& lexemes) {
  Cursor cursor(sql);
  lexemes.clear();
  try {
    while (!cursor.at_end()) {
      // In place and with no turn for a space, since every statement of a log comes through here.
      Lexeme& lexeme = lexemes.emplace_back();
      if (cursor.peek() == ' ') cursor.take();
      if (!cursor.at_end()) lexeme = next_lexeme(cursor);
      if (!lexeme.kind) lexemes.pop_back();
    }
  } catch (const UsageError&) {
    lexemes.pop_back();
    return false;
  }
  return true;
}

std::vector<std::vector<Token>> tokenize(std::string_view sql) {
  Cursor cursor(sql);
  Nesting nesting;
  std::vector<std::vector<Token>> statements(1);
  try {
    while (!cursor.at_end()) {
      const SourceLocation start = cursor.location();
      const Lexeme lexeme = take_lexeme(cursor);
      if (!lexeme.kind) continue;
      nesting.follow(lexeme, start);
      if (lexeme.text == ";" && nesting.is_outermost()) {
        if (!statements.back().empty()) statements.emplace_back();
        continue;
      }
      const bool quoted =
          lexeme.kind == Token::Kind::string || lexeme.kind == Token::Kind::quoted_name;
      statements.back().push_back(
          {*lexeme.kind, start.line, quoted ? unquoted(lexeme.text) : to_lower(lexeme.text)});
    }
  } catch (const UsageError&) {
    // The server refuses such a text whole, and says why.
  }
  if (statements.back().empty()) statements.pop_back();
  return statements;
}

}  // namespace pgconc::sql
