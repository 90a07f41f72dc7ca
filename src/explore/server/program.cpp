#include "program.hpp"

#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::explore {

std::string comment_value(std::string_view line, const std::string& key) {
  if (!starts_with(trim(line), "--")) return {};
  line = trim(trim(line).substr(2));
  return std::string(starts_with(line, key + ":") ? trim(line.substr(key.size() + 1)) : "");
}

Program::Program(const workloads::Task& of, std::size_t number, const Catalog& catalog, Use use)
    : OperationFacts(workloads::script_name(of, number), number),
      task(&of),
      in_task(number),
      role(use) {
  named_level = workloads::level_named_in(script());
  is_migration = use == Use::migration;
  takes_level = named_level.empty() || workloads::obstacle_to_level(script()).empty();
  for (const script::Command& command : script().commands) {
    if (command.samples) add_once(samples, command.samples.get());
    if (command.kind != script::Command::Kind::sql) continue;
    if (command.sql.has_variable_in_name()) {
      footprint.is_opaque = footprint.is_unknown = true;
      unknown_lines.insert(command.location.line);
    }
    const std::vector<script::Reference>& references = command.sql.references;
    for (const sql::Statement& statement : command.sql.statements()) {
      add(statement, command.location, catalog);
      const sql::Facts facts(statement);
      for (const sql::Predicate& predicate : facts.predicates) {
        if (predicate.parameter - 1 < references.size())
          keys.insert(of.symbols.names()[references[predicate.parameter - 1].slot]);
      }
      reads_until_rollback &=
          !statement.writes && statement.role != sql::Role::commit && !calls_routines;
      keeps_session_state |= statement.outlasts_transaction || statement.resets_settings;
    }
  }
}

std::optional<std::string> Program::source_of(const Step& step) const {
  const std::int64_t line = step.statement->location.line;
  const Strings lines = split(file().text, '\n');
  const auto is_comment = [](const std::string& text) { return starts_with(trim(text), "--"); };
  const auto own = std::make_reverse_iterator(lines.begin() +
                                              std::clamp<std::int64_t>(line - 1, 0, lines.size()));
  // The comments right above it, and then any from the top.
  Strings candidates(own, std::find_if_not(own, lines.rend(), is_comment));
  candidates.insert(candidates.end(), lines.begin(), lines.end());
  for (const std::string& candidate : candidates) {
    if (std::string source = comment_value(candidate, "source"); !source.empty()) return source;
  }
  return std::nullopt;
}

bool Program::reads_variable(const std::string& variable) const {
  const std::optional<script::Slot> slot = task->symbols.find(variable);
  return any_of(script().reads, [&](const script::Reference& read) { return read.slot == slot; });
}

const script::Command* Program::command_at(const SourceLocation& location) const {
  for (const script::Command& command : script().commands) {
    if (command.kind == script::Command::Kind::sql && command.location.line == location.line &&
        command.location.column == location.column && command.location.file == location.file)
      return &command;
  }
  return nullptr;
}

}  // namespace pgconc::explore
