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

class SqlReader {
 public:
  explicit SqlReader(Cursor& cursor) : cursor_(cursor) { sql_.pieces.emplace_back(); }

  Sql read() {
    while (!cursor_.at_end() && read_token()) {
    }
    if (open_parentheses_ > 0) cursor_.fail(parenthesis_, "this parenthesis is never closed");
    if (open_blocks_ > 0) cursor_.fail(block_, "this BEGIN ATOMIC has no END");
    piece().erase(piece().find_last_not_of(" \t\n\r\f\v") + 1);
    return std::move(sql_);
  }

 private:
  std::string& piece() { return sql_.pieces.back(); }

  /// False at the end of the command.
  bool read_token() {
    const char c = cursor_.peek();
    if (cursor_.sees("\\;") || cursor_.sees("\\:")) {
      piece() += cursor_.take(2).back();
    } else if (c == '\\') {
      return false;
    } else if (c == ';' && open_parentheses_ == 0 && open_blocks_ == 0) {
      cursor_.take();
      return false;
    } else if (cursor_.sees("--")) {
      piece() += take_line(cursor_);
    } else if (cursor_.sees("/*")) {
      piece() += take_block_comment(cursor_);
    } else if (c == '\'' || c == '"') {
      piece() += take_quoted(cursor_, false);
    } else if (c == '$') {
      piece() += take_dollar(cursor_);
    } else if (cursor_.sees("::")) {
      piece() += cursor_.take(2);
    } else if (cursor_.sees_variable() && !is_slice_colon()) {
      read_variable();
    } else if (starts_name(c)) {
      read_word();
    } else {
      read_symbol();
    }
    return true;
  }

  /// In a[1:n] the colon follows a lower bound, where no variable could stand.
  bool is_slice_colon() {
    if (open_brackets_ == 0) return false;
    if (piece().empty()) return true;
    return continues_name(piece().back()) || piece().back() == ')' || piece().back() == ']';
  }

  void read_variable() {
    if (sql_.references.size() == most_references) {
      cursor_.fail(cursor_.location(), "a statement may use variables at most 65,535 times");
    }
    sql_.references.push_back(cursor_.take_variable());
    sql_.pieces.emplace_back();
  }

  void read_word() {
    const Location start = cursor_.location();
    const std::string_view typed =
        cursor_.take_while([](char c) { return continues_name(c) || c == '$'; });
    piece() += typed;
    const std::string word = to_lower(typed);
    if (word == "e" && cursor_.peek() == '\'') piece() += take_quoted(cursor_, true);
    if (sql_.keyword.empty()) sql_.keyword = word;
    // The body of CREATE FUNCTION ... BEGIN ATOMIC ... END holds semicolons, and CASE shares END.
    const bool opens_body =
        sql_.keyword == "create" && previous_word_ == "begin" && word == "atomic";
    if (open_blocks_ == 0) block_ = start;
    if (opens_body || (open_blocks_ > 0 && word == "case")) ++open_blocks_;
    if (open_blocks_ > 0 && word == "end") --open_blocks_;
    previous_word_ = word;
  }

  void read_symbol() {
    const char c = cursor_.peek();
    if (c == '(' && ++open_parentheses_ == 1) parenthesis_ = cursor_.location();
    if (c == ')' && open_parentheses_ > 0) --open_parentheses_;
    if (c == '[') ++open_brackets_;
    if (c == ']' && open_brackets_ > 0) --open_brackets_;
    piece() += cursor_.take();
  }

  Cursor& cursor_;
  Sql sql_;
  int open_parentheses_ = 0;
  int open_brackets_ = 0;
  int open_blocks_ = 0;
  Location parenthesis_;  ///< the outermost that is open
  Location block_;        ///< likewise
  std::string previous_word_;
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
    } else if (is_blank(cursor.peek()) || cursor.peek() == '\n' || cursor.peek() == ';') {
      if (cursor.take() == "\n") on_own_line = true;
    } else {
      return comment;
    }
  }
}

Sql read_sql(Cursor& cursor) {
  return SqlReader(cursor).read();
}

}  // namespace pgconc::script
