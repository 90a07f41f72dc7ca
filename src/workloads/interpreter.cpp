#include "interpreter.hpp"

#include <fmt/core.h>

namespace pgconc::workloads {

using Capture = script::Sql::Capture;
using Kind = script::Command::Kind;
using Outcome = engine::Step::Outcome;
using Role = engine::Statement::Role;
using script::EvaluationError;

Interpreter::Interpreter(ScriptWorkload& workload, engine::Connection& connection)
    : workload_(workload),
      connection_(connection),
      saved_variables_(workload.task().symbols.names().size()) {}

std::size_t Interpreter::begin(std::size_t client) {
  ScriptWorkload::ClientState& state = workload_.state(client);
  state.script = workload_.choose_script(state.random);
  state.position = 0;
  state.rolled_back = false;
  return state.script;
}

engine::Step Interpreter::run(std::size_t client) {
  state_ = &workload_.state(client);
  variables_ = workload_.variables(client);
  position_ = state_->position;
  saving_ = Saving::no_retry_point;
  const script::Script& script = workload_.scripts()[state_->script];
  pipelines_blocks_ =
      workload_.style() == plan::Style::pipeline && !script.has(Kind::start_pipeline);
  try {
    return interpret(script, {workload_.task().symbols, variables_, state_->random});
  } catch (const EvaluationError& error) {
    throw RunError(
        fmt::format("{}: {}", script.where(script.commands[position_].location), error.what()));
  }
}

engine::Step Interpreter::interpret(const script::Script& script, const script::Scope& scope) {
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
      case Kind::set: {
        const script::Value value = script::evaluate(command.expression, scope);
        assign(command.slot).set(value);
        break;
      }
      case Kind::sleep:
        if (const Duration length = script::sleep_length(command, scope);
            connection_.in_transaction()) {
          connection_.sleep(length);
        } else if (annotations[next].sql_may_follow) {
          state_->position = static_cast<std::uint32_t>(next);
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
    state_->rolled_back = state_->rolled_back || reply.rolled_back;
    position_ = next;
  }
  if (connection_.in_transaction()) {
    throw RunError(script.name + (connection_.in_pipeline() && !pipelines_blocks_
                                      ? " ended inside a pipeline; add \\endpipeline"
                                      : " ended inside a transaction; add COMMIT or ROLLBACK"));
  }
  return {state_->rolled_back ? Outcome::rolled_back : Outcome::committed, closing_sleep};
}

void Interpreter::mark_retry_point() {
  if (connection_.in_transaction()) return;
  state_->position = static_cast<std::uint32_t>(position_);
  saved_random_ = state_->random;
  saving_ = Saving::due;
}

script::Variable& Interpreter::assign(script::Slot slot) {
  if (saving_ == Saving::due) {
    std::copy_n(variables_, saved_variables_.size(), saved_variables_.begin());
    saving_ = Saving::done;
  }
  return variables_[slot];
}

engine::Step Interpreter::fail(const engine::Reply& reply) {
  const engine::Step step = step_after(workload_.task(), reply, connection_.error());
  if (step.outcome != Outcome::conflict) return step;
  state_->random = saved_random_;
  if (saving_ == Saving::done)
    std::copy(saved_variables_.begin(), saved_variables_.end(), variables_);
  return step;
}

engine::Reply Interpreter::send(const script::Sql& sql, std::size_t statement,
                                const script::Scope& scope) {
  engine::Request request{statement};
  if (connection_.protocol() == plan::Protocol::simple) {
    script::substitute(sql, scope, text_);
    request.text = text_.c_str();
  } else {
    text_.clear();
    offsets_.clear();
    for (const script::Reference& reference : sql.references) {
      const script::Variable& variable = script::read_variable(reference.slot, scope);
      offsets_.push_back(variable.is_null() ? std::string::npos : text_.size());
      variable.append_to(text_);
      text_ += '\0';
    }
    values_.clear();
    for (const std::size_t offset : offsets_) {
      values_.push_back(offset == std::string::npos ? nullptr : &text_[offset]);
    }
    request.values = values_.data();
    request.value_count = static_cast<int>(values_.size());
  }
  const Role role = workload_.statements()[statement].role;
  if (pipelines_blocks_ && role == Role::begin && !connection_.in_transaction())
    connection_.start_pipeline();
  if (connection_.in_pipeline()) {
    if (sql.capture != Capture::none) throw EvaluationError("a pipeline cannot read a result");
    connection_.queue(request);
    const bool ends_block = role == Role::commit || role == Role::rollback;
    return pipelines_blocks_ && ends_block ? connection_.end_pipeline() : engine::Reply();
  }
  capturing_ = &sql;
  const engine::Reply reply =
      connection_.execute(request, sql.capture == Capture::none ? nullptr : this);
  if (reply.ok() && sql.capture == Capture::gset && captured_rows_ != 1) {
    throw EvaluationError(fmt::format("\\gset expected one row, got {}", captured_rows_));
  }
  return reply;
}

engine::Reply Interpreter::steer_pipeline(Kind kind) {
  if (connection_.in_pipeline() == (kind == Kind::start_pipeline)) {
    throw EvaluationError(connection_.in_pipeline() ? "a pipeline is already open"
                                                    : "no pipeline is open");
  }
  if (kind == Kind::end_pipeline) return connection_.end_pipeline();
  if (kind == Kind::sync_pipeline) {
    connection_.sync_pipeline();
  } else {
    mark_retry_point();
    connection_.start_pipeline();
  }
  return {};
}

/// Keeps the last row of each result. For \gset, `send` then insists that there was just one.
void Interpreter::read(const engine::Rows& rows) {
  captured_rows_ = rows.total();
  if (captured_rows_ == 0) return;
  for (int column = 0; column < rows.columns(); ++column) {
    name_.assign(capturing_->prefix).append(rows.name(column));
    const std::optional<script::Slot> slot = workload_.task().symbols.find(name_);
    if (!slot) continue;
    if (const char* value = rows.value(rows.count() - 1, column)) {
      assign(*slot).set_text(value);
    } else {
      assign(*slot).set({});
    }
  }
}

}  // namespace pgconc::workloads
