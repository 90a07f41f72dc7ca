#include "sql_reader.hpp"

#include "pgconc/base/text.hpp"
#include "pgconc/sql/lexer.hpp"

namespace pgconc::script {
namespace {

/// The protocol counts parameters in 16 bits.
constexpr std::size_t most_references = 65'535;

class SqlReader {
 public:
  SqlReader(ScriptCursor& cursor, Reading reading)
      : cursor_(cursor),
        as_pgbench_(reading == Reading::pgbench),
        as_psql_(reading == Reading::psql) {
    sql_.pieces.emplace_back();
  }

  Sql read() {
    while (!cursor_.at_end() && read_token()) {
    }
    nesting_.check_closed();
    piece().erase(piece().find_last_not_of(" \t\n\r\f\v") + 1);
    return std::move(sql_);
  }

 private:
  std::string& piece() { return sql_.pieces.back(); }

  /// False at the end of the command.
  bool read_token() {
    start_ = cursor_.location();
    if (as_pgbench_ && cursor_.sees("\\:") && starts_name(cursor_.peek(2))) cursor_.take();
    if ((cursor_.sees_variable() && (as_pgbench_ || !is_slice_colon())) ||
        (cursor_.sees_quoted_variable() && !as_pgbench_ && !is_key_colon()) ||
        (as_psql_ && cursor_.sees_quoted_variable('"') && !is_slice_colon())) {
      add(cursor_.take_variable());
      return true;
    }
    const bool escaped = cursor_.sees("\\;") || cursor_.sees("\\:");
    if (!escaped && cursor_.peek() == '\\') return false;
    const sql::Lexeme lexeme =
        escaped ? sql::Lexeme{sql::Token::Kind::symbol, cursor_.take(2).substr(1)}
                : take_lexeme(cursor_);
    if (!escaped && lexeme.text == ";" && nesting_.is_outermost()) return false;
    nesting_.follow(lexeme, start_);
    if (as_pgbench_) {
      add_with_variables(lexeme.text);
    } else {
      piece() += lexeme.text;
    }
    if (lexeme.kind == sql::Token::Kind::word && sql_.keyword.empty())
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
  void add_with_variables(std::string_view text) {
    for (std::size_t colon = 0; (colon = text.find(':')) != std::string_view::npos;) {
      std::size_t end = std::min(text.find_first_not_of(':', colon), text.size());
      if (end == colon + 1 && end < text.size() && starts_name(text[end])) {
        while (end < text.size() && continues_name(text[end])) ++end;
        piece() += text.substr(0, colon);
        add(cursor_.use_variable(text.substr(colon + 1, end - colon - 1), start_)).is_in_text =
            true;
      } else {
        piece() += text.substr(0, end);
      }
      text.remove_prefix(end);
    }
    piece() += text;
  }

  Reference& add(Reference reference) {
    if (sql_.references.size() == most_references)
      fail_at(reference.location, "a statement may use variables at most 65,535 times");
    reference.is_optional = as_pgbench_;
    sql_.pieces.emplace_back();
    return sql_.references.emplace_back(std::move(reference));
  }

  ScriptCursor& cursor_;
  bool as_pgbench_;
  bool as_psql_;
  SourceLocation start_;  ///< of the token being read
  Sql sql_;
  sql::Nesting nesting_;
};

}  // namespace

std::string skip_between_commands(ScriptCursor& cursor) {
  std::string comment;
  bool on_own_line = cursor.location().column == 1;
  for (;;) {
    if (cursor.sees("--")) {
      const std::string_view text = trim(take_lexeme(cursor).text.substr(2));
      if (on_own_line) comment = text;
    } else if (cursor.sees("/*")) {
      take_lexeme(cursor);
    } else if (is_blank(cursor.peek()) || cursor.peek() == '\n') {
      if (cursor.take() == "\n") on_own_line = true;
    } else {
      return comment;
    }
  }
}

Sql read_sql(ScriptCursor& cursor, Reading reading) {
  return SqlReader(cursor, reading).read();
}

}  // namespace pgconc::script
