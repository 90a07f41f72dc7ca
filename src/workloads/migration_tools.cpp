#include "migration_tools.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/base/files.hpp"
#include "pgconc/script/value.hpp"
#include "pgconc/sql/commands.hpp"
#include "pgconc/sql/cursor.hpp"
#include "pgconc/sql/rewrite.hpp"

namespace pgconc::workloads {
namespace {

constexpr std::size_t nowhere = std::string::npos;

bool starts_with_any(std::string_view line, std::initializer_list<std::string_view> starts) {
  return any_of(starts, [&](std::string_view start) { return starts_with(line, start); });
}

/// Rails colors its log, and Django its SQL.
std::string without_colors(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != nowhere;) {
    plain += text.substr(0, at);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", at + 2), text.size() - 1) +
                       1);
  }
  return plain.append(text);
}

/// Where the SQL begins in a line such as "  TRANSACTION (0.2ms)  BEGIN".
std::size_t after_rails_timing(std::string_view line) {
  const std::size_t unit = line.find("ms)  ");
  const std::size_t open = unit == nowhere ? nowhere : line.rfind('(', unit);
  const bool is_timing = open != nowhere && to_number(line.substr(open + 1, unit - open - 1));
  return is_timing && !starts_with(trim(line), "--") ? unit + 5 : nowhere;
}

/// One value as Ruby prints it, as SQL.
std::string take_ruby_value(sql::Cursor& cursor) {
  if (cursor.peek() != '"') {
    const std::string_view word = cursor.take_while([](char c) { return c != ',' && c != ']'; });
    return word == "nil" ? "NULL" : std::string(word);
  }
  std::string value;
  for (cursor.take(); !cursor.at_end() && cursor.peek() != '"';) {
    const bool is_escaped = cursor.peek() == '\\';
    const char c = cursor.take(is_escaped ? 2 : 1).back();
    value += is_escaped && c == 'n' ? '\n' : is_escaped && c == 't' ? '\t' : c;
  }
  cursor.take();
  std::string quoted;
  script::append_quoted(quoted, value);
  return replace_all(quoted, "\n", "' || chr(10) || '");
}

/// Rails lists a statement's parameters after it, as [["version", "20240101"], ["LIMIT", 1]].
std::string with_binds_pasted(const std::string& statement) {
  const std::size_t list = statement.rfind("  [[");
  if (list == nowhere || !ends_with(trim(statement), "]]")) return statement;
  Strings values;
  sql::Cursor cursor(std::string_view(statement).substr(list + 3));
  while (cursor.take() == "[") {
    take_ruby_value(cursor);
    cursor.take(2);
    values.push_back(take_ruby_value(cursor));
    cursor.take(3);
  }
  const sql::ParameterSplit parts =
      sql::split_at_parameters(std::string_view(statement).substr(0, list));
  std::string text(parts.pieces.front());
  for (std::size_t i = 0; i < parts.numbers.size(); ++i) {
    const std::size_t number = parts.numbers[i];
    text += number - 1 < values.size() ? values[number - 1] : fmt::format("${}", number);
    text += parts.pieces[i + 1];
  }
  return text + statement.substr(statement.rfind("]]") + 2);
}

bool is_rails_log(const Strings& lines) {
  const auto* const first = first_where(lines, [](const std::string& line) {
    return after_rails_timing(line) != nowhere || ends_with(trim(line), ";") ||
           starts_with(trim(line), "/*");
  });
  return first != nullptr && after_rails_timing(*first) != nowhere;
}

/// A statement has no semicolon there, and goes on until the next line that Rails wrote itself.
std::string sql_of_rails_log(const Strings& lines) {
  std::string text;
  std::string statement;
  for (const std::string& line : lines) {
    const std::size_t start = after_rails_timing(line);
    const bool is_own =
        starts_with(line, "-- ") ||
        starts_with_any(trim(line), {"-> ", "== ", "↳", "Migrating to ", "D, [", "I, ["});
    if (start != nowhere || is_own) text += with_binds_pasted(std::exchange(statement, {}));
    if (start != nowhere && !has_text(line.substr(0, start), "CACHE ")) {
      statement = ";" + line.substr(start) + "\n";
    } else if (statement.empty()) {
      text += "\n";
    } else {
      statement += line + "\n";
    }
  }
  return text + with_binds_pasted(statement);
}

/// Flyway does so by itself for a statement that allows no transaction.
bool opts_out_of_transaction(const results::SourceFile& file, const std::string& text) {
  const auto decides = [](const sql::Statement& statement) {
    return statement.role == sql::Role::begin || sql::may_refuse_transaction(statement);
  };
  const std::string words = to_lower(text);
  return has_text(replace_all(read_system_file(file.name + ".conf"), " ", ""),
                  "executeInTransaction=false") ||
         has_text(words, "+goose no transaction") || has_text(words, "up transaction:false") ||
         has_text(words, "up notransaction") || any_of(sql::classify(text), decides);
}

}  // namespace

bool is_flyways(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  return name.find_first_of("VUBR") == 0 &&
         name.find("__") < name.find_first_not_of("0123456789._", 1);
}

std::string as_psql_script(const results::SourceFile& file) {
  Strings lines = split(without_colors(file.text), '\n');
  if (is_rails_log(lines)) return sql_of_rails_log(lines);
  bool is_one_transaction =
      is_flyways(file.name) || ends_with(file.name, ".up.sql") || ends_with(file.name, "/up.sql");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (starts_with(lines[i], "== ") && has_text(lines[i], ": migrating ")) {
      throw UsageError(fmt::format(
          "{} has what rails db:migrate prints, and that holds no SQL. Give the lines that it adds "
          "to log/development.log",
          file.name));
    }
    if (starts_with(lines[i], "INFO  [alembic")) lines[i].clear();
    // goose, dbmate and sql-migrate keep the way back in the same file.
    const std::string line = replace_all(to_lower(lines[i]), "migrate: ", "migrate:");
    if (starts_with_any(line, {"-- +goose up", "-- migrate:up", "-- +migrate up"}))
      is_one_transaction = true;
    if (is_one_transaction &&
        starts_with_any(line, {"-- +goose down", "-- migrate:down", "-- +migrate down"}))
      lines.resize(i);
  }
  std::string text = join(lines, "\n");
  if (is_flyways(file.name)) text = replace_all(text, "${flyway:defaultSchema}", "public");
  if (!is_one_transaction || opts_out_of_transaction(file, text)) return text;
  return fmt::format("BEGIN;{}\n;COMMIT;", text.substr(0, text.find_last_not_of(" \n") + 1));
}

}  // namespace pgconc::workloads
