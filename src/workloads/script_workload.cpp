#include "script_workload.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "interpreter.hpp"
#include "pgconc/sql/facts.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "variables.hpp"

namespace pgconc::workloads {

using Kind = script::Command::Kind;

namespace {

/// It takes whatever is free, or reads with no key.
bool is_poll(const script::Sql& sql, const engine::WorkloadStatement& statement) {
  return all_of(statement.parts, [&](const auto& part) {
    return sql::Facts(part).skips_locked || (sql.references.empty() && !part.writes);
  });
}

bool only_reads(const engine::WorkloadStatement& statement) {
  return none_of(statement.parts, [](const auto& part) {
    const sql::Facts facts(part);
    return part.writes || facts.changes_rows || facts.row_lock != sql::RowLock::none;
  });
}

}  // namespace

ScriptWorkload::ScriptWorkload(const Task& task, const Variables& variables, const plan::Load& load,
                               std::uint64_t seed)
    : task_(task),
      style_(load.style),
      batch_size_(load.batch_size),
      scripts_(task.styled.count(style_) > 0 ? task.styled.at(style_) : task.scripts),
      seed_(seed),
      first_client_(load.first_client),
      initial_(initial_variables(task.symbols, variables, seed)),
      id_slot_(variables.count("client_id") == 0 ? task.symbols.find("client_id") : std::nullopt),
      clients_(load.clients),
      variables_(clients_.size() * initial_.size()) {
  std::uint64_t weights = 0;
  for (std::size_t i = 0; i < scripts_.size(); ++i) {
    ScriptAtLevel own = load.levels.empty() ? ScriptAtLevel{scripts_[i], ""}
                                            : script_at_level(task, i, load.levels);
    scripts_[i] = std::move(own.script);
    annotate(scripts_[i], own.own_setting);
    const std::filesystem::path path = scripts_[i].name;
    kinds_.push_back(task.source.built_in ? path.filename() : path);
    cumulative_weights_.push_back(weights += task.source.scripts[i].weight);
  }
  for (std::size_t client = 0; client < clients_.size(); ++client) reset(client);
}

void ScriptWorkload::reset(std::size_t client) {
  const std::int64_t id = first_client_ + static_cast<std::int64_t>(client);
  clients_[client] = {Random(Random::derive(seed_, id))};
  std::copy(initial_.begin(), initial_.end(), variables(client));
  if (id_slot_) variables(client)[*id_slot_].set(id);
}

void ScriptWorkload::annotate(const script::Script& script, const std::string& own_setting) {
  const std::vector<script::Command>& commands = script.commands;
  std::vector<Annotation>& annotations = annotations_.emplace_back(commands.size() + 1);
  std::string file = std::filesystem::path(script.name).filename();
  const auto is_namesake = [&](const script::Script& other) {
    return other.name != script.name && std::filesystem::path(other.name).filename() == file;
  };
  if (any_of(task_.scripts, is_namesake)) file = script.name;
  bool creates_objects = false;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (commands[i].kind != Kind::sql) continue;
    const script::Sql& sql = commands[i].sql;
    annotations[i].statement = statements_.size();
    engine::WorkloadStatement& statement = statements_.emplace_back();
    const std::string written = one_line(sql.as_written(task_.symbols));
    statement.name = fmt::format("{}:{} {}", file, commands[i].location.line,
                                 shortened(written, 200, sql::table_clause(written)));
    statement.location = commands[i].location;
    statement.sql = sql.with_placeholders();
    statement.preparable = !creates_objects;
    statement.parts = sql.statements();
    if (statement.role() != sql::Role::maintenance) statement.own_setting = own_setting;
    statement.has_variable_in_text = any_of(
        sql.references, [](const script::Reference& reference) { return reference.is_in_text; });
    statement.needs_pasting = sql.has_variable_in_name();
    for (const sql::Statement& part : statement.parts) {
      creates_objects = creates_objects || part.command() == "create";
    }
  }
  for (std::size_t i = commands.size(); i-- > 0;) {
    const Kind kind = commands[i].kind;
    const bool jumps = kind == Kind::jump || kind == Kind::jump_unless;
    annotations[i].sql_may_follow = kind == Kind::sql ||
                                    (kind != Kind::jump && annotations[i + 1].sql_may_follow) ||
                                    (jumps && annotations[commands[i].target].sql_may_follow);
  }
}

void ScriptWorkload::prepare_on_use() {
  for (engine::WorkloadStatement& statement : statements_)
    statement.preparable = statement.is_prepared_on_use = true;
}

std::unique_ptr<engine::Executor> ScriptWorkload::make_executor(engine::Sender& connection) {
  if (style_ == plan::Style::batch) return make_batch_executor(*this, connection);
  return std::make_unique<Interpreter>(*this, connection);
}

void ScriptWorkload::add_figures(results::Measurement& measurement) const {
  // A built-in task's own checks prove that it did its work.
  if (task_.source.built_in) return;
  measurement.rows_by_number.resize(statements_.size());
  for (std::size_t i = 0; i < scripts_.size(); ++i) {
    const std::vector<script::Command>& commands = scripts_[i].commands;
    for (std::size_t j = 0; j < commands.size(); ++j) {
      if (commands[j].kind != Kind::sql) continue;
      const std::size_t number = annotations_[i][j].statement;
      const engine::WorkloadStatement& statement = statements_[number];
      const auto uses_rows = [](const auto& part) { return part.row_use != sql::RowUse::none; };
      if (none_of(statement.parts, uses_rows)) continue;
      measurement.row_counts.push_back({measurement.rows_by_number[number], kinds_[i],
                                        statement.name, is_poll(commands[j].sql, statement),
                                        only_reads(statement)});
    }
  }
}

engine::Attempt step_after(const Task& task, const engine::Reply& reply,
                           const engine::ServerError& error) {
  using Outcome = engine::Attempt::Outcome;
  using Status = engine::Reply::Status;
  const Outcome outcome = reply.status == Status::lost                     ? Outcome::lost
                          : reply.status == Status::in_doubt               ? Outcome::in_doubt
                          : contains(task.source.expected, error.sqlstate) ? Outcome::rolled_back
                          : reply.status == Status::conflict               ? Outcome::conflict
                                                                           : Outcome::failed;
  return {outcome, {}, reply.effects.kept_writes};
}

std::uint32_t ScriptWorkload::choose_script(Random& random) const {
  if (cumulative_weights_.size() == 1) return 0;
  const std::uint64_t draw = random.up_to(cumulative_weights_.back() - 1);
  return static_cast<std::uint32_t>(
      std::upper_bound(cumulative_weights_.begin(), cumulative_weights_.end(), draw) -
      cumulative_weights_.begin());
}

}  // namespace pgconc::workloads
