#pragma once

#include "pgconc/script/script.hpp"
#include "pgconc/sql/cursor.hpp"

namespace pgconc::script {

using sql::continues_name;
using sql::fail_at;
using sql::is_blank;
using sql::is_digit;
using sql::starts_name;

/// The reading position that the parsers share, with the script being built.
class ScriptCursor : public sql::Cursor {
 public:
  ScriptCursor(std::string_view text, Script& script, Symbols& symbols)
      : Cursor(text, script.name), script_(script), symbols_(symbols) {}

  /// Skips white space within a meta-command, which a backslash continues on the next line.
  void skip_blanks() {
    for (take_while(is_blank); sees("\\\n"); take_while(is_blank)) take(2);
  }

  bool sees_variable() const { return peek() == ':' && starts_name(peek(1)); }

  /// As :'name'.
  bool sees_quoted_variable(char quote = '\'') const {
    if (peek() != ':' || peek(1) != quote || !starts_name(peek(2))) return false;
    std::size_t end = 3;
    while (continues_name(peek(end))) ++end;
    return peek(end) == quote && peek(end + 1) != quote;
  }

  Reference take_variable() {
    const SourceLocation start = location();
    const bool is_name = sees_quoted_variable('"');
    const bool is_quoted = is_name || sees_quoted_variable();
    take(is_quoted ? 2 : 1);
    Reference reference = use_variable(take_while(continues_name), start);
    reference.is_quoted = is_quoted;
    reference.is_name = is_name;
    if (is_quoted) take();
    return reference;
  }

  Reference use_variable(std::string_view name, const SourceLocation& location) {
    return script_.reads.emplace_back(Reference{symbols_.slot(name), location});
  }

 private:
  Script& script_;
  Symbols& symbols_;
};

}  // namespace pgconc::script
