#include "statement_sender.hpp"

#include "../script_workload.hpp"

namespace pgconc::workloads::tpcc {

void FirstValue::read(const engine::RowView& rows) {
  const char* const value = rows.count() > 0 ? rows.value(0, 0) : nullptr;
  found_ = value != nullptr;
  length_ = found_ ? std::string_view(value).copy(text_.data(), text_.size()) : 0;
}

std::string_view FirstValue::text() const {
  if (!found_) throw RunError("the order-entry tables lack rows that their load made");
  return {text_.data(), length_};
}

int FirstValue::integer() const {
  return static_cast<int>(to_integer(text()).value_or(0));
}

void StatementSender::start(const ListedStatements& listed) {
  listed_ = &listed;
  reply_ = {};
}

void StatementSender::send(std::string_view name, std::initializer_list<Argument> arguments,
                           FirstValue* answer) {
  if (!reply_.ok()) return;
  const ListedStatement* const listed =
      first_where(*listed_, [&](const ListedStatement& each) { return each.sql->comment == name; });
  if (listed == nullptr) throw std::logic_error("no statement " + std::string(name));
  for (const script::Reference& reference : listed->sql->references)
    assign(reference.slot, arguments);
  Random unused;
  const engine::StatementCall request =
      calls_.make(listed->statement, *listed->sql, {task_.symbols, variables_.data(), unused},
                  connection_.protocol());
  if (!pipelined_) {
    reply_ = connection_.execute(request, answer);
    return;
  }
  if (!connection_.in_pipeline()) connection_.start_pipeline();
  connection_.queue(request, answer);
}

bool StatementSender::wait() {
  if (connection_.in_pipeline()) reply_ = connection_.end_pipeline();
  return reply_.ok();
}

engine::Attempt StatementSender::end() {
  using Outcome = engine::Attempt::Outcome;
  if (!wait()) return step_after(task_, reply_, connection_.error());
  const bool rolled_back = reply_.effects.last == engine::Effects::End::rollback;
  return {rolled_back ? Outcome::rolled_back : Outcome::committed};
}

void StatementSender::assign(script::Slot slot, std::initializer_list<Argument> arguments) {
  const std::string& name = task_.symbols.names()[slot];
  const Argument* const argument =
      first_where(arguments, [&](const Argument& each) { return each.name == name; });
  if (argument == nullptr) throw std::logic_error("no value for :" + name);
  if (const int* number = std::get_if<int>(&argument->value)) {
    variables_[slot].set(std::int64_t{*number});
  } else {
    variables_[slot].set_literal() = std::get<std::string_view>(argument->value);
  }
}

}  // namespace pgconc::workloads::tpcc
