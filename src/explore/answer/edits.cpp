#include "edits.hpp"

#include <fmt/core.h>

#include <regex>

#include "pgconc/sql/rewrite.hpp"

namespace pgconc::explore {
namespace {

using Kind = script::Command::Kind;
using sql::Role;

constexpr std::size_t context_lines = 2;

/// A line of the file before and after. Either is absent where the line is added or removed.
struct EditedLine {
  std::optional<std::string> before;
  std::optional<std::string> after;
};
using EditedLines = std::vector<EditedLine>;

/// Where a command's SQL ends: its last line, from 0, and the byte after its last token there.
std::optional<std::pair<std::size_t, std::size_t>> end_of(const script::Command& command,
                                                          const Program& program,
                                                          const Strings& lines) {
  const std::string written = command.sql.as_written(program.task->symbols);
  const std::string_view code = sql::without_trailing_comments(written);
  if (code.empty()) return std::nullopt;
  const Strings own = split(code, '\n');
  const std::size_t line = command.location.line + own.size() - 2;
  const std::size_t start = line < lines.size() ? lines[line].find(own.back()) : std::string::npos;
  if (start == std::string::npos) return std::nullopt;
  return std::pair(line, start + own.back().size());
}

/// The lines of a command, from 0 and up to the second. Nothing if it shares one with another.
std::optional<std::pair<std::size_t, std::size_t>> lines_of(std::size_t number,
                                                            const Program& program,
                                                            const Strings& lines) {
  const std::vector<script::Command>& commands = program.script().commands;
  const std::size_t first = commands[number].location.line - 1;
  const auto end = end_of(commands[number], program, lines);
  if (!end || !trim(lines[first].substr(0, commands[number].location.column - 1)).empty() ||
      (number + 1 < commands.size() && commands[number + 1].kind == Kind::sql &&
       static_cast<std::size_t>(commands[number + 1].location.line) <= end->first + 1))
    return std::nullopt;
  return std::pair(first, end->first + 1);
}

/// Makes the edits that take whole lines. False if one does not fit.
bool change_lines(const Program& program, const Edit& edit, const Strings& lines,
                  EditedLines& edited) {
  const auto for_lines = [&](std::size_t number, const auto& change) {
    const auto range = lines_of(number, program, lines);
    for (std::size_t i = range ? range->first : 0; range && i < range->second; ++i)
      change(edited[i].after, i == range->first);
    return range.has_value();
  };
  bool fits = true;
  for (const auto& entry : edit.inlined) {
    fits &= for_lines(entry.first, [&](std::optional<std::string>& line, bool) {
      for (const auto& [variable, sql] : entry.second)
        line = std::regex_replace(*line, std::regex("(^|[^:]):" + variable + "\\b"),
                                  "$01" + replace_all(sql, "$", "$$"));
    });
  }
  for (const auto& entry : edit.preceded) {
    fits &= for_lines(entry.first, [&](std::optional<std::string>& line, bool is_first) {
      if (is_first) line = entry.second + "\n" + *line;
    });
  }
  for (const std::size_t number : edit.removed)
    fits &= for_lines(number, [](std::optional<std::string>& line, bool) { line.reset(); });
  return fits;
}

bool add_transaction(const Program& program, const Strings& lines, EditedLines& edited) {
  std::optional<std::size_t> first;
  const script::Command* last = nullptr;
  for (const script::Command& command : program.script().commands) {
    if (command.kind == Kind::start_pipeline) return false;
    if (!first && (command.kind == Kind::sql || command.kind == Kind::jump_unless))
      first = command.location.line - 1;
    last = &command;
    if (command.kind != Kind::sql) continue;
    for (const sql::Statement& part : command.sql.statements()) {
      if (!delimits(part.role)) continue;
      const std::string line = to_lower(trim(lines[command.location.line - 1]));
      if (line != "begin;" && line != "commit;" && line != "end;") return false;
      edited[command.location.line - 1].after.reset();
    }
  }
  if (!first) return false;
  // The last command of a file needs no semicolon.
  if (last->kind == Kind::sql && last->sql.capture == script::Sql::Capture::none) {
    const auto end = end_of(*last, program, lines);
    if (!end) return false;
    const auto has_semicolon = [](const std::string& line) { return contains(line, ';'); };
    std::optional<std::string>& line = edited[end->first].after;
    if (line && std::none_of(lines.begin() + static_cast<std::ptrdiff_t>(end->first), lines.end(),
                             has_semicolon))
      line->insert(end->second + line->size() - lines[end->first].size(), ";");
  }
  const auto put = [&](std::size_t place, std::size_t neighbour, const char* sql) {
    if (edited[neighbour].after) {
      edited.insert(edited.begin() + static_cast<std::ptrdiff_t>(place), {std::nullopt, sql});
    } else {
      edited[neighbour].after = edited[neighbour].before;
    }
  };
  put(edited.size(), edited.size() - 1, "COMMIT;");
  put(*first, *first, "BEGIN;");
  return true;
}

/// In the unified format, with one hunk.
std::string diff_of(const std::string& file, const EditedLines& lines) {
  const auto is_changed = [](const EditedLine& line) { return line.before != line.after; };
  std::size_t first = std::find_if(lines.begin(), lines.end(), is_changed) - lines.begin();
  if (first == lines.size()) return {};
  std::size_t end = lines.rend() - std::find_if(lines.rbegin(), lines.rend(), is_changed);
  first -= std::min(first, context_lines);
  end = std::min(end + context_lines, lines.size());
  std::string body;
  int before = 0;
  int after = 0;
  for (std::size_t i = first; i < end; ++i) {
    const EditedLine& line = lines[i];
    before += line.before ? 1 : 0;
    after += line.after ? static_cast<int>(split(*line.after, '\n').size()) : 0;
    if (line.before && line.after && ends_with(*line.after, "\n" + *line.before)) {
      body += "+" + replace_all(*line.after, "\n", "\n ") + "\n";
      continue;
    }
    if (line.before) body += (is_changed(line) ? "-" : " ") + *line.before + "\n";
    if (line.after && is_changed(line)) body += "+" + *line.after + "\n";
  }
  return fmt::format("--- {0}\n+++ {0}\n@@ -{1},{2} +{1},{3} @@\n{4}", file, first + 1, before,
                     after, body);
}

}  // namespace

std::optional<results::Fix> apply_edit(const Program& program, const Edit& edit) {
  const results::SourceFile& file = program.file();
  Strings lines = split(file.text, '\n');
  if (lines.back().empty()) lines.pop_back();
  EditedLines edited;
  for (const std::string& line : lines) edited.push_back({line, line});
  // From the end, so that two on one line do not move each other.
  for (auto index = edit.locked.rbegin(); index != edit.locked.rend(); ++index) {
    const auto end = end_of(program.script().commands[*index], program, lines);
    if (!end) return std::nullopt;
    std::optional<std::string>& line = edited[end->first].after;
    if (line) line->insert(end->second, " FOR UPDATE");
  }
  if (!change_lines(program, edit, lines, edited)) return std::nullopt;
  if (edit.adds_transaction && !add_transaction(program, lines, edited)) return std::nullopt;
  results::Fix fix{program.name, file.name, diff_of(file.name, edited)};
  for (const EditedLine& line : edited) {
    if (line.after) fix.text += *line.after + "\n";
  }
  return fix;
}

}  // namespace pgconc::explore
