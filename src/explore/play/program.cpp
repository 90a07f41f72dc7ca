#include "program.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/workloads/script_levels.hpp"

namespace pgconc::explore {
namespace {

using sql::Role;
using sql::Token;

template <typename Test>
bool names(const sql::Statement& statement, const Test& test) {
  return std::any_of(statement.tokens.begin(), statement.tokens.end(),
                     [&](const Token& token) { return token.is_name() && test(token.text); });
}

bool shares(const std::set<std::string>& some, const std::set<std::string>& others) {
  return std::any_of(some.begin(), some.end(),
                     [&](const std::string& name) { return others.count(name) > 0; });
}

void add_footprint(const sql::Statement& statement, const Catalog& catalog, Footprint& into) {
  const bool writes = statement.writes || statement.starts_with({"lock"}) ||
                      statement.has({"for", "update"}) || statement.has({"key", "update"}) ||
                      statement.has({"for", "share"}) || statement.has({"key", "share"});
  for (const Token& token : statement.tokens) {
    const auto table = catalog.neighbours.find(token.text);
    if (!token.is_name() || table == catalog.neighbours.end()) continue;
    (writes ? into.writes : into.reads).insert(token.text);
    if (!writes) continue;
    into.reads.insert(table->second.begin(), table->second.end());
    // It may cascade.
    into.is_opaque = into.is_opaque || (statement.has({"delete"}) && !table->second.empty());
  }
  into.is_opaque = into.is_opaque || statement.role == Role::call ||
                   statement.starts_with({"execute"}) ||
                   names(statement, [&](const std::string& name) {
                     return catalog.opaque.count(name) > 0 || name.find("advisory") != name.npos;
                   });
}

/// Only rows are compared, and put back after a schedule.
std::string obstacle_in(const sql::Statement& statement, const Catalog& catalog) {
  constexpr std::string_view definitions[] = {"create", "alter",  "drop",
                                              "grant",  "revoke", "refresh"};
  const bool is_temporary = statement.has_at(1, {"temp"}) || statement.has_at(1, {"temporary"});
  if (statement.role == Role::prepare || statement.role == Role::maintenance ||
      statement.starts_with({"discard"}) ||
      (contains(definitions, statement.tokens.front().text) && !is_temporary)) {
    return "explore cannot undo this statement, since it changes more than rows";
  }
  std::string text;
  for (const Token& token : statement.tokens) {
    const auto obstacle = catalog.obstacles.find(token.text);
    const bool sets_off = statement.writes || catalog.neighbours.count(token.text) == 0;
    if (token.is_name() && obstacle != catalog.obstacles.end() && sets_off) return obstacle->second;
    if (token.kind != Token::Kind::string || statement.role == Role::call) text += token.text + " ";
  }
  return obstacle_in_body(text);
}

bool is_write(const sql::Statement& statement, const Catalog& catalog) {
  if (const std::string* const body =
          statement.starts_with({"do"}) ? body_of(statement) : nullptr) {
    const std::vector<sql::Statement> steps = sql::classify(*body);
    return std::any_of(steps.begin(), steps.end(),
                       [&](const sql::Statement& step) { return is_write(step, catalog); });
  }
  return statement.has({"insert", "into"}) || statement.has({"delete", "from"}) ||
         statement.has({"merge", "into"}) ||
         (statement.has({"update"}) && statement.has({"set"})) ||
         names(statement,
               [&](const std::string& name) { return catalog.writing_functions.count(name) > 0; });
}

/// The variables after a WHERE.
void add_keys(const script::Sql& sql, const script::Symbols& symbols, std::set<std::string>& keys) {
  bool is_condition = false;
  for (const sql::Statement& statement : sql.statements()) {
    for (const Token& token : statement.tokens) {
      is_condition = is_condition || token.is("where");
      if (token.kind != Token::Kind::parameter || !is_condition) continue;
      const auto number = static_cast<std::size_t>(to_integer(token.text.substr(1)).value_or(0));
      if (number - 1 < sql.references.size())
        keys.insert(symbols.names()[sql.references[number - 1].slot]);
    }
  }
}

}  // namespace

bool Footprint::conflicts_with(const Footprint& other) const {
  return is_opaque || other.is_opaque || shares(writes, other.writes) ||
         shares(writes, other.reads) || shares(reads, other.writes);
}

Program::Program(const workloads::Task& of, std::size_t index, const Catalog& catalog)
    : task(&of),
      position(index),
      name(workloads::script_name(of, index)),
      named_level(workloads::level_named_in(script())),
      takes_level(named_level.empty() || workloads::obstacle_to_level(script()).empty()) {
  bool only_reads = true;
  for (const script::Command& command : script().commands) {
    if (command.samples) add_once(samples, command.samples.get());
    if (command.kind != script::Command::Kind::sql) continue;
    add_keys(command.sql, of.symbols, keys);
    footprint.is_opaque = footprint.is_opaque || command.sql.has_variable_in_name();
    for (const sql::Statement& statement : command.sql.statements()) {
      if (const std::string cause = obstacle_in(statement, catalog);
          obstacle.empty() && !cause.empty())
        obstacle = fmt::format("{}: {}", command.location.text(), cause);
      means_to_write = means_to_write || is_write(statement, catalog);
      calls_routines = calls_routines || statement.role == Role::call ||
                       names(statement, [&](const std::string& each) {
                         return catalog.volatile_functions.count(each) > 0;
                       });
      only_reads = only_reads && !statement.writes && statement.role != Role::commit;
      add_footprint(statement, catalog, footprint);
      for (const Token& token : statement.tokens) {
        if (token.kind == Token::Kind::string) literals.insert(token.text);
      }
      draws_in_sql = draws_in_sql || statement.has({"random", "("});
      keeps_session_state =
          keeps_session_state || statement.outlasts_transaction || statement.resets_settings;
    }
  }
  reads_until_rollback = only_reads && !calls_routines;
}

std::string Program::place_of(const std::string& where) const {
  const script::Command* const command = command_at(where);
  if (command == nullptr) return where;
  return fmt::format("{}:{}", std::filesystem::path(script().name).filename().string(),
                     command->location.line);
}

bool Program::reads_variable(const std::string& variable) const {
  const std::optional<script::Slot> slot = task->symbols.find(variable);
  return std::any_of(script().reads.begin(), script().reads.end(),
                     [&](const script::Reference& read) { return read.slot == slot; });
}

bool Program::may_read(const std::string& table, const std::string& column) const {
  for (const script::Command& command : script().commands) {
    if (command.kind != script::Command::Kind::sql) continue;
    for (const sql::Statement& statement : command.sql.statements()) {
      const auto has_name = [&](const std::string& wanted) {
        return names(statement, [&](const std::string& each) { return each == wanted; });
      };
      if (statement.has({"select"}) && has_name(table) &&
          (has_name(column) || statement.has({"select", "*"}) || statement.has({".", "*"})))
        return true;
    }
  }
  return calls_routines;
}

const script::Command* Program::command_at(const std::string& where) const {
  for (const script::Command& command : script().commands) {
    if (command.kind == script::Command::Kind::sql && command.location.text() == where)
      return &command;
  }
  return nullptr;
}

bool uses_tables(const sql::Statement& statement, const Catalog& catalog) {
  return names(statement, [&](const std::string& name) {
    return catalog.neighbours.count(name) > 0 || catalog.opaque.count(name) > 0;
  });
}

bool reads_then_writes(const sql::Statement& statement, const Catalog& catalog) {
  return statement.role == Role::other && ((statement.writes && statement.has({"select"})) ||
                                           names(statement, [&](const std::string& name) {
                                             return catalog.volatile_functions.count(name) > 0;
                                           }));
}

bool skips_locks(const sql::Statement& statement, const Catalog& catalog) {
  return statement.has({"skip", "locked"}) || names(statement, [&](const std::string& name) {
           return starts_with(name, "pg_try_advisory") ||
                  catalog.skipping_functions.count(name) > 0;
         });
}

}  // namespace pgconc::explore
