#include "psql.hpp"

#include "pgconc/base/files.hpp"
#include "pgconc/sql/commands.hpp"

namespace pgconc::script {
namespace {

/// From its opening quote on.
std::string take_psql_string(ScriptCursor& cursor) {
  const SourceLocation start = cursor.location();
  std::string text;
  for (cursor.take(); !cursor.sees("'") || cursor.sees("''");) {
    if (cursor.at_line_end()) fail_at(start, "this quote is never closed");
    const bool is_escaped = cursor.sees("\\");
    const char c = cursor.take(is_escaped || cursor.sees("''") ? 2 : 1).back();
    text += is_escaped && c == 'n' ? '\n' : is_escaped && c == 't' ? '\t' : c;
  }
  cursor.take();
  return text;
}

}  // namespace

bool only_prints(std::string_view name) {
  constexpr std::string_view names[] = {
      "\\echo", "\\qecho", "\\warn", "\\timing",   "\\pset",     "\\x",          "\\a",       "\\t",
      "\\f",    "\\h",     "\\o",    "\\out",      "\\g",        "\\gx",         "\\p",       "\\l",
      "\\z",    "\\sf",    "\\sv",   "\\conninfo", "\\restrict", "\\unrestrict", "\\encoding"};
  return contains(names, name) || starts_with(name, "\\d");
}

std::string_view take_line(ScriptCursor& cursor) {
  return cursor.take_while([](char c) { return c != '\n'; });
}

std::string take_file_name(ScriptCursor& cursor) {
  cursor.skip_blanks();
  if (cursor.sees("'")) return take_psql_string(cursor);
  return std::string(
      cursor.take_while([](char c) { return !is_blank(c) && c != '\n' && c != ';'; }));
}

bool sees_expression(const ScriptCursor& cursor) {
  const std::string_view line = trim(cursor.rest().substr(0, cursor.rest().find('\n')));
  const auto has_any = [&](const char* signs) {
    return line.find_first_of(signs) != std::string_view::npos;
  };
  const bool computes =
      (has_any(" :") && has_any("+-*/%<>=|&#\\")) || starts_with(to_lower(line), "case ");
  return !has_any("'\"`") &&
         (computes || (has_any("(") && !has_text(line, "()")) || has_text(line, "pi()"));
}

Sql read_psql_words(ScriptCursor& cursor) {
  Sql words{{""}};
  for (cursor.skip_blanks(); !cursor.at_line_end(); cursor.skip_blanks()) {
    if (cursor.sees("`"))
      fail_at(cursor.location(), "a script must not run programs. Pass the value in with -D");
    if (cursor.sees_variable() || cursor.sees_quoted_variable() ||
        cursor.sees_quoted_variable('"')) {
      words.references.push_back(cursor.take_variable());
      words.pieces.emplace_back();
    } else if (cursor.sees("'")) {
      words.pieces.back() += take_psql_string(cursor);
    } else {
      words.pieces.back() += cursor.take();
    }
  }
  return words;
}

void take_copied_rows(ScriptCursor& cursor, Sql& sql) {
  if (sql.keyword != "copy" || !sql::copies_through_client(sql.statements().at(0), "from")) return;
  std::string rows;
  for (take_line(cursor); !cursor.take().empty() && !cursor.at_end();) {
    const std::string_view line = take_line(cursor);
    if (line == "\\.") break;
    rows.append(line).push_back('\n');
  }
  sql.input = std::make_shared<const std::string>(std::move(rows));
}

Sql read_client_copy(ScriptCursor& cursor) {
  const SourceLocation start = cursor.location();
  const std::string line = to_lower(cursor.rest().substr(0, cursor.rest().find('\n')));
  const std::size_t from = line.find(" from ");
  if (from == std::string::npos || starts_with(trim(line), "(") || has_text(line, " from program "))
    fail_at(start, "\\copy can only read a file here, as in \\copy orders FROM 'orders.csv' csv");
  Sql sql{{"COPY" + std::string(cursor.take(from + 6))}, {}, "copy"};
  const std::string path = take_file_name(cursor);
  sql.pieces[0].append("STDIN").append(take_line(cursor));
  if (to_lower(path) == "stdin") {
    take_copied_rows(cursor, sql);
    return sql;
  }
  try {
    sql.input = std::make_shared<const std::string>(read_utf8_file(path, largest_samples));
  } catch (const UsageError& error) {
    fail_at(start, error.what());
  }
  return sql;
}

}  // namespace pgconc::script
