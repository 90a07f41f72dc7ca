#include "statement_sender.hpp"

#include <cstring>

#include "../script_workload.hpp"

namespace pgconc::workloads::tpcc {
namespace {

const Argument& named(std::initializer_list<Argument> arguments, std::string_view name) {
  for (const Argument& argument : arguments) {
    if (argument.name == name) return argument;
  }
  throw std::logic_error("no value for :" + std::string(name));
}

void append(std::string& text, const Argument& argument, bool as_literal) {
  if (const int* number = std::get_if<int>(&argument.value)) {
    text += std::to_string(*number);
  } else if (!as_literal) {
    text += std::get<std::string_view>(argument.value);
  } else {
    // As `db::quote`, without its allocations. Some of this text comes from the tables.
    text += "E'";
    for (const char c : std::get<std::string_view>(argument.value)) {
      text.append(c == '\'' || c == '\\' ? 2 : 1, c);
    }
    text += '\'';
  }
}

}  // namespace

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
  const auto statement =
      std::find_if(listed_->begin(), listed_->end(),
                   [&](const ListedStatement& each) { return each.sql->comment == name; });
  if (statement == listed_->end()) throw std::logic_error("no statement " + std::string(name));
  const engine::StatementCall request = request_for(*statement, arguments);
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

engine::StatementCall StatementSender::request_for(const ListedStatement& statement,
                                                   std::initializer_list<Argument> arguments) {
  const script::Sql& sql = *statement.sql;
  const bool pasted = connection_.protocol() == plan::Protocol::simple;
  text_.assign(pasted ? std::string_view(sql.pieces.front()) : "");
  for (std::size_t i = 0; i < sql.references.size(); ++i) {
    append(text_, named(arguments, task_.symbols.names()[sql.references[i].slot]), pasted);
    text_ += pasted ? std::string_view(sql.pieces[i + 1]) : std::string_view("\0", 1);
  }
  if (pasted) return {statement.statement, nullptr, 0, text_.c_str()};
  values_.clear();
  for (std::size_t at = 0; at < text_.size(); at += std::strlen(&text_[at]) + 1) {
    values_.push_back(&text_[at]);
  }
  return {statement.statement, values_.data(), static_cast<int>(values_.size())};
}

}  // namespace pgconc::workloads::tpcc
