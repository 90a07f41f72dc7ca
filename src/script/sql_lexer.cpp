#include "sql_lexer.hpp"

#include "pgconc/base/text.hpp"

namespace pgconc::script {
namespace {

/// The protocol counts parameters in 16 bits.
constexpr std::size_t most_references = 65'535;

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
  cursor.fail(cursor.location(), "this comment is never closed");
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
  cursor.fail(cursor.location(),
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
    cursor.fail(cursor.location(), "this dollar-quoted string is never closed");
  }
  return cursor.take(close + tag.size());
}

Lexeme take_lexeme(Cursor& cursor) {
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

/// Knows where a semicolon ends no statement.
class Nesting {
 public:
  void follow(const Lexeme& lexeme, Location start) {
    if (lexeme.kind == Token::Kind::word) return follow_word(to_lower(lexeme.text), start);
    if (lexeme.text == "(" && ++parentheses_ == 1) parenthesis_ = start;
    if (lexeme.text == ")" && parentheses_ > 0) --parentheses_;
    if (lexeme.text == "[") ++brackets_;
    if (lexeme.text == "]" && brackets_ > 0) --brackets_;
    if (lexeme.text == ";" && is_outermost()) creates_.reset();
  }

  bool is_outermost() const { return parentheses_ == 0 && blocks_ == 0; }
  bool in_brackets() const { return brackets_ > 0; }

  void check_closed(const Cursor& cursor) const {
    if (parentheses_ > 0) cursor.fail(parenthesis_, "this parenthesis is never closed");
    if (blocks_ > 0) cursor.fail(block_, "this BEGIN ATOMIC has no END");
  }

 private:
  /// The body of CREATE FUNCTION ... BEGIN ATOMIC ... END holds semicolons, and CASE shares END.
  void follow_word(std::string word, Location start) {
    if (!creates_) creates_ = word == "create";
    const bool opens_body = *creates_ && previous_word_ == "begin" && word == "atomic";
    if (blocks_ == 0) block_ = start;
    if (opens_body || (blocks_ > 0 && word == "case")) ++blocks_;
    if (blocks_ > 0 && word == "end") --blocks_;
    previous_word_ = std::move(word);
  }

  int parentheses_ = 0;
  int brackets_ = 0;
  int blocks_ = 0;
  Location parenthesis_;         ///< the outermost that is open
  Location block_;               ///< likewise
  std::optional<bool> creates_;  ///< known from a statement's first word on
  std::string previous_word_;
};

class SqlReader {
 public:
  SqlReader(Cursor& cursor, Reading reading)
      : cursor_(cursor), as_pgbench_(reading == Reading::pgbench) {
    sql_.pieces.emplace_back();
  }

  Sql read() {
    while (!cursor_.at_end() && read_token()) {
    }
    nesting_.check_closed(cursor_);
    piece().erase(piece().find_last_not_of(" \t\n\r\f\v") + 1);
    return std::move(sql_);
  }

 private:
  std::string& piece() { return sql_.pieces.back(); }

  /// False at the end of the command.
  bool read_token() {
    const Location start = cursor_.location();
    if (as_pgbench_ && cursor_.sees("\\:") && starts_name(cursor_.peek(2))) cursor_.take();
    if ((cursor_.sees_variable() && (as_pgbench_ || !is_slice_colon())) ||
        (cursor_.sees_quoted_variable() && !as_pgbench_ && !is_key_colon())) {
      add(cursor_.take_variable());
      return true;
    }
    const bool escaped = cursor_.sees("\\;") || cursor_.sees("\\:");
    if (!escaped && cursor_.peek() == '\\') return false;
    const Lexeme lexeme =
        escaped ? Lexeme{Token::Kind::symbol, cursor_.take(2).substr(1)} : take_lexeme(cursor_);
    if (!escaped && lexeme.text == ";" && nesting_.is_outermost()) return false;
    nesting_.follow(lexeme, start);
    if (as_pgbench_) {
      add_with_variables(lexeme.text, start);
    } else {
      piece() += lexeme.text;
    }
    if (lexeme.kind == Token::Kind::word && sql_.keyword.empty())
      sql_.keyword = to_lower(lexeme.text);
    return true;
  }

  /// In a[1:n] the colon follows a lower bound, where no variable could stand.
  bool is_slice_colon() {
    if (!nesting_.in_brackets()) return false;
    if (piece().empty()) return true;
    return continues_name(piece().back()) || piece().back() == ')' || piece().back() == ']';
  }

  /// In JSON_OBJECT('key':'value') the colon follows a key.
  bool is_key_colon() {
    const std::string_view before = trim(piece());
    if (before.empty()) return !sql_.references.empty();
    return before.back() == '\'' || before.back() == '"' || continues_name(piece().back()) ||
           piece().back() == ')';
  }

  /// A name after two colons is a type's, wherever it stands.
  void add_with_variables(std::string_view text, Location start) {
    for (std::size_t colon = 0; (colon = text.find(':')) != std::string_view::npos;) {
      std::size_t end = std::min(text.find_first_not_of(':', colon), text.size());
      if (end == colon + 1 && end < text.size() && starts_name(text[end])) {
        while (end < text.size() && continues_name(text[end])) ++end;
        piece() += text.substr(0, colon);
        add(cursor_.use_variable(text.substr(colon + 1, end - colon - 1), start)).is_in_text = true;
      } else {
        piece() += text.substr(0, end);
      }
      text.remove_prefix(end);
    }
    piece() += text;
  }

  Reference& add(Reference reference) {
    if (sql_.references.size() == most_references)
      cursor_.fail(reference.location, "a statement may use variables at most 65,535 times");
    reference.is_optional = as_pgbench_;
    sql_.pieces.emplace_back();
    return sql_.references.emplace_back(reference);
  }

  Cursor& cursor_;
  bool as_pgbench_;
  Sql sql_;
  Nesting nesting_;
};

}  // namespace

std::string skip_between_commands(Cursor& cursor) {
  std::string comment;
  bool on_own_line = cursor.location().column == 1;
  for (;;) {
    if (cursor.sees("--")) {
      const std::string_view text = trim(take_line(cursor).substr(2));
      if (on_own_line) comment = text;
    } else if (cursor.sees("/*")) {
      take_block_comment(cursor);
    } else if (is_blank(cursor.peek()) || cursor.peek() == '\n') {
      if (cursor.take() == "\n") on_own_line = true;
    } else {
      return comment;
    }
  }
}

Sql read_sql(Cursor& cursor, Reading reading) {
  return SqlReader(cursor, reading).read();
}

bool lex(std::string_view sql, std::vector<Lexeme>& lexemes) {
  Script unnamed;
  Symbols none;
  Cursor cursor(sql, unnamed, none);
  lexemes.clear();
  try {
    while (!cursor.at_end()) {
      if (const Lexeme lexeme = take_lexeme(cursor); lexeme.kind) lexemes.push_back(lexeme);
    }
  } catch (const UsageError&) {
    return false;
  }
  return true;
}

std::vector<std::vector<Token>> tokenize(std::string_view sql) {
  Script unnamed;
  Symbols none;
  Cursor cursor(sql, unnamed, none);
  Nesting nesting;
  std::vector<std::vector<Token>> statements(1);
  try {
    while (!cursor.at_end()) {
      const Location start = cursor.location();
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

}  // namespace pgconc::script
