#include "program.hpp"

#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::explore {

Program::Program(const workloads::Task& of, std::size_t index, const Catalog& catalog)
    : OperationFacts{workloads::script_name(of, index), index,
                     workloads::level_named_in(of.scripts[index])},
      task(&of) {
  takes_level = named_level.empty() || workloads::obstacle_to_level(script()).empty();
  for (const script::Command& command : script().commands) {
    if (command.samples) add_once(samples, command.samples.get());
    if (command.kind != script::Command::Kind::sql) continue;
    footprint.is_opaque |= command.sql.has_variable_in_name();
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

bool Program::reads_variable(const std::string& variable) const {
  const std::optional<script::Slot> slot = task->symbols.find(variable);
  return std::any_of(script().reads.begin(), script().reads.end(),
                     [&](const script::Reference& read) { return read.slot == slot; });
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
