#include "interpreter.hpp"

#include <fmt/core.h>

#include "pgconc/base/prefetch.hpp"

namespace pgconc::workloads {

using Capture = script::Sql::Capture;
using Kind = script::Command::Kind;
using Outcome = engine::Attempt::Outcome;
using script::EvaluationError;

Interpreter::Interpreter(ScriptWorkload& workload, engine::Sender& connection)
    : workload_(workload),
      connection_(connection),
      saved_variables_(workload.task().symbols.names().size()) {}

std::size_t Interpreter::begin(std::size_t client) {
  ScriptWorkload::ClientState& state = workload_.state(client);
  state.script = workload_.choose_script(state.random);
  state.position = 0;
  state.block.reset();
  state.effects = {};
  return state.script;
}

void Interpreter::begin_afresh(std::size_t client, std::size_t kind, script::Draws& draws) {
  workload_.reset(client);
  workload_.state(client).script = static_cast<std::uint32_t>(kind);
  draws_ = &draws;
  const std::optional<script::Slot> slot = workload_.task().symbols.find("exploring");
  if (!slot) return;
  workload_.variables(client)[*slot].set(true);
  // A script may begin by setting it, so that pgbench has it too.
  const std::vector<script::Command>& commands = workload_.scripts()[kind].commands;
  if (!commands.empty() && commands[0].kind == Kind::set && commands[0].slot == *slot)
    workload_.state(client).position = 1;
}

engine::Attempt Interpreter::run(std::size_t client) {
  state_ = &workload_.state(client);
  variables_ = workload_.variables(client);
  position_ = state_->position;
  saving_ = Saving::no_retry_point;
  const script::Script& script = workload_.scripts()[state_->script];
  pipelines_blocks_ =
      workload_.style() == plan::Style::pipeline && !script.has(Kind::start_pipeline);
  if (state_->block) {
    save_client();
    if (const engine::Reply reply = connection_.begin(*state_->block); !reply.ok())
      return fail(reply);
  }
  try {
    return interpret(script, {workload_.task().symbols, variables_, state_->random, draws_});
  } catch (const EvaluationError& error) {
    throw RunError(script.commands[position_].location.with(error.what()));
  }
}

std::size_t Interpreter::command() const {
  if (state_ == nullptr) return 0;
  const script::Script& script = workload_.scripts()[state_->script];
  return position_ < script.commands.size() ? script.commands[position_].listed
                                            : script.listing.size();
}

void Interpreter::prefetch() const {
  pgconc::prefetch(state_);
  pgconc::prefetch(variables_, 2);
  calls_.prefetch();
}

engine::Attempt Interpreter::interpret(const script::Script& script, const script::Scope& scope) {
  const auto& annotations = workload_.annotations(state_->script);
  Duration closing_sleep{};
  while (position_ < script.commands.size()) {
    const script::Command& command = script.commands[position_];
    std::size_t next = position_ + 1;
    engine::Reply reply;
    switch (command.kind) {
      case Kind::sql:
        mark_retry_point();
        reply = send(command.sql, annotations[position_].statement, scope);
        break;
      case Kind::set:
      case Kind::sample:
      case Kind::fresh:
        save_variables();
        script::assign(command, scope);
        break;
      case Kind::sleep:
        if (const Duration length = script::sleep_length(command, scope); sleeps_on_connection()) {
          connection_.sleep(length);
        } else if (annotations[next].sql_may_follow) {
          state_->position = static_cast<std::uint32_t>(next);
          state_->block.reset();
          return {Outcome::paused, length};
        } else {
          closing_sleep += length;
        }
        break;
      case Kind::jump:
      case Kind::jump_unless:
        if (script::takes_jump(command, scope)) next = command.target;
        break;
      default:
        reply = steer_pipeline(command.kind);
    }
    if (!reply.ok()) return fail(reply);
    note(reply.effects);
    command_done(command);
    position_ = next;
  }
  if (connection_.in_pipeline() && !pipelines_blocks_)
    throw RunError(script.name + " ended inside a pipeline; add \\endpipeline");
  if (connection_.in_transaction())
    throw engine::LeftOpen(script.name + " ended inside a transaction; add COMMIT or ROLLBACK");
  const bool rolled_back = state_->effects.last == engine::Effects::End::rollback;
  return {rolled_back ? Outcome::rolled_back : Outcome::committed, closing_sleep,
          state_->effects.kept_writes};
}

void Interpreter::mark_retry_point() {
  const std::optional<sql::Modes> block = connection_.fresh_block();
  if (connection_.in_transaction() && !block) return;
  state_->position = static_cast<std::uint32_t>(position_);
  state_->block = block;
  save_client();
}

void Interpreter::save_client() {
  saved_random_ = state_->random;
  saving_ = Saving::due;
}

void Interpreter::note(const engine::Effects& effects) {
  if (effects.last != engine::Effects::End::none) state_->effects.last = effects.last;
  state_->effects.kept_writes = state_->effects.kept_writes || effects.kept_writes;
}

void Interpreter::save_variables() {
  if (saving_ != Saving::due) return;
  std::copy_n(variables_, saved_variables_.size(), saved_variables_.begin());
  saving_ = Saving::done;
}

engine::Attempt Interpreter::fail(const engine::Reply& reply) {
  engine::Attempt step = step_after(workload_.task(), reply, connection_.error());
  step.kept_writes = step.kept_writes || state_->effects.kept_writes;
  if (step.outcome != Outcome::conflict) return step;
  state_->random = saved_random_;
  if (saving_ == Saving::done)
    std::copy(saved_variables_.begin(), saved_variables_.end(), variables_);
  return step;
}

engine::Reply Interpreter::send(const script::Sql& sql, std::size_t statement,
                                const script::Scope& scope) {
  const engine::StatementCall request = calls_.make(statement, sql, scope, connection_.protocol());
  const sql::Role role = workload_.statements()[statement].role();
  // Any block that is open here, outside a pipeline, was chained to the one before.
  if (pipelines_blocks_ && !connection_.in_pipeline() &&
      (role == sql::Role::begin || connection_.in_transaction())) {
    connection_.start_pipeline();
  }
  if (connection_.in_pipeline()) {
    if (sql.capture != Capture::none) throw EvaluationError("a pipeline cannot read a result");
    connection_.queue(request, nullptr);
    return pipelines_blocks_ && ends_block(role) ? connection_.end_pipeline() : engine::Reply();
  }
  if (sql.capture == Capture::none) return connection_.execute(request, nullptr);
  capturing_ = &sql;
  captured_count_ = 0;
  bad_name_.clear();
  const engine::Reply reply = connection_.execute(request, this);
  if (!reply.ok()) return reply;
  if (sql.capture == Capture::gset && captured_rows_ != 1) {
    throw EvaluationError(fmt::format("\\gset expected one row, got {}", captured_rows_));
  }
  if (!bad_name_.empty()) {
    throw EvaluationError(fmt::format(
        "error storing into variable {}: that is no valid name. Name the column with AS",
        bad_name_));
  }
  store_captured();
  return reply;
}

engine::Reply Interpreter::steer_pipeline(Kind kind) {
  if (connection_.in_pipeline() == (kind == Kind::start_pipeline)) {
    throw EvaluationError(connection_.in_pipeline() ? "a pipeline is already open"
                                                    : "no pipeline is open");
  }
  if (connection_.protocol() == plan::Protocol::simple)
    throw EvaluationError("a pipeline needs -M prepared or -M extended");
  if (kind == Kind::end_pipeline) return connection_.end_pipeline();
  if (kind == Kind::sync_pipeline) {
    connection_.sync_pipeline();
  } else {
    mark_retry_point();
    connection_.start_pipeline();
  }
  return {};
}

/// Keeps the last row of each result, or for \gset of the last result alone.
void Interpreter::read(const engine::RowView& rows) {
  if (capturing_->capture == Capture::gset) {
    captured_count_ = 0;
    bad_name_.clear();
  }
  captured_rows_ = rows.total();
  if (captured_rows_ == 0) return;
  for (int column = 0; column < rows.columns(); ++column) {
    name_.assign(capturing_->prefix).append(rows.name(column));
    const std::optional<script::Slot> slot = workload_.task().symbols.find(name_);
    // pgbench stores every column, and pgconc's own scripts only those that they use.
    if (!slot && workload_.task().source.as_pgbench && bad_name_.empty() &&
        !script::is_variable_name(name_))
      bad_name_ = name_;
    if (!slot) continue;
    if (captured_count_ == captured_.size()) captured_.emplace_back();
    Captured& captured = captured_[captured_count_++];
    const char* const value = rows.value(rows.count() - 1, column);
    captured.slot = *slot;
    captured.is_null = value == nullptr;
    captured.text = pq::or_empty(value);
  }
}

void Interpreter::store_captured() {
  for (std::size_t i = 0; i < captured_count_; ++i) {
    const Captured& captured = captured_[i];
    save_variables();
    script::Variable& variable = variables_[captured.slot];
    captured.is_null ? store_null(variable) : variable.set_text(captured.text);
  }
}

}  // namespace pgconc::workloads
