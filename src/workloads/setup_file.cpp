#include "pgconc/workloads/setup_file.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "pgconc/db/protection.hpp"
#include "pgconc/sql/commands.hpp"

namespace pgconc::workloads {
namespace {

std::string advise_load(const std::string& path) {
  return fmt::format(
      "For a dump or a psql script use --load {}, which loads it into a private database",
      shell_quoted(path));
}

/// The line that a message of the parser's is about, counted from 1; 0 for none.
std::size_t line_in_message(const std::string& message, const std::string& file_name) {
  if (!starts_with(message, file_name + ":")) return 0;
  return static_cast<std::size_t>(
      to_integer(split(message.substr(file_name.size() + 1), ':').front()).value_or(0));
}

/// The parser stumbles over what is meant for psql, often far from the cause.
void blame_psql(const SourceFile& file, const std::string& error) {
  const std::string advice = advise_load(file.name);
  if (is_plain_dump(file.text)) throw UsageError(say_dump_needs_load(file.name));
  const Strings lines = split(file.text, '\n');
  const std::size_t last = std::min(line_in_message(error, file.name), lines.size());
  for (std::size_t i = 0; i < last; ++i) {
    if (!db::copies_from_stdin(lines[i])) continue;
    throw UsageError(
        fmt::format("{}:{}: {}. {}", file.name, i + 1, db::objection_to_setup(lines[i]), advice));
  }
  const std::string command = last > 0 ? sql::meta_command_in(lines[last - 1]) : "";
  if (command.empty()) return;
  if (contains(Strings{"\\set", "\\if", "\\elif", "\\else", "\\endif"}, command)) {
    throw UsageError(fmt::format("{}. Here {} takes pgbench's expressions, not psql's. {}", error,
                                 command, advice));
  }
  throw UsageError(
      fmt::format("{}:{}: a set-up or reset may hold SQL, \\set and \\if only, and not {}. {}",
                  file.name, last, command, advice));
}

}  // namespace

std::string say_dump_needs_load(const std::string& path) {
  return fmt::format("{} was written by pg_dump. {}", path, advise_load(path));
}

bool is_plain_dump(std::string_view text) {
  return starts_with(text, "--\n-- PostgreSQL database");
}

void refuse_archive(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::string start(64, '\0');
  // Reading from a pipe would use its text up.
  if (fs::is_regular_file(path, error))
    std::ifstream(path, std::ios::binary).read(start.data(), static_cast<int>(start.size()));
  const bool is_huge_dump =
      is_plain_dump(start) && fs::file_size(path, error) > script::largest_file;
  if (starts_with(start, "PGDMP") || starts_with(start, "toc.dat") || is_huge_dump ||
      fs::exists(fs::path(path) / "toc.dat", error)) {
    throw UsageError(say_dump_needs_load(path));
  }
  if (starts_with(start, "\x1f\x8b"))
    throw UsageError(fmt::format("{} is compressed. {}", path, advise_load(path)));
}

CommandFile parse_setup(const SourceFile& file, const std::set<std::string>& given) {
  std::optional<CommandFile> parsed;
  try {
    parsed.emplace(file, given);
  } catch (const UsageError& error) {
    blame_psql(file, error.what());
    throw;
  }
  for (const script::Command& command : parsed->script().commands) {
    if (command.kind != script::Command::Kind::sql) continue;
    const std::string sql = command.sql.with_placeholders();
    const std::string objection = db::objection_to_setup(sql);
    if (objection.empty()) continue;
    throw UsageError(command.location.text() + ": " + objection +
                     (db::copies_from_stdin(sql) ? ". " + advise_load(file.name) : ""));
  }
  return std::move(*parsed);
}

CommandFile parse_check(const SourceFile& file, const std::set<std::string>& given) {
  CommandFile parsed(file, given);
  for (const script::Command& command : parsed.script().commands) {
    if (command.kind != script::Command::Kind::sql) continue;
    const std::string objection = db::objection_to_check(command.sql.with_placeholders());
    if (!objection.empty()) throw UsageError(command.location.with(objection));
  }
  return parsed;
}

}  // namespace pgconc::workloads
