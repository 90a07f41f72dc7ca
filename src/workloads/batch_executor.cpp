#include "batch_executor.hpp"

#include "pgconc/script/evaluator.hpp"

namespace pgconc::workloads {

engine::Attempt BatchExecutor::run(std::size_t client) {
  Random& random = workload_.state(client).random;
  const Random before = random;
  draw_members(client);
  engine::StatementCall request;
  if (connection_.protocol() == plan::Protocol::simple) {
    const script::Sql& sql = workload_.scripts().front().commands.back().sql;
    text_ = sql.pieces.front();
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      text_.append("'").append(arrays_[i]).append("'").append(sql.pieces[i + 1]);
    }
    request.text = text_.c_str();
  } else {
    values_.clear();
    for (const std::string& array : arrays_) values_.push_back(array.c_str());
    request.values = values_.data();
    request.value_count = static_cast<int>(values_.size());
  }
  const engine::Reply reply = connection_.execute(request, nullptr);
  if (reply.ok()) return {};
  const engine::Attempt step = step_after(workload_.task(), reply, connection_.error());
  // The retry then draws the same members.
  if (step.outcome == engine::Attempt::Outcome::conflict) random = before;
  return step;
}

void BatchExecutor::draw_members(std::size_t client) {
  const std::vector<script::Command>& commands = workload_.scripts().front().commands;
  const std::vector<script::Reference>& references = commands.back().sql.references;
  script::Variable* const variables = workload_.variables(client);
  const script::Scope scope{workload_.task().symbols, variables, workload_.state(client).random};
  arrays_.resize(references.size());
  for (std::string& array : arrays_) array.assign("{");
  for (std::int64_t member = 0; member < workload_.weight(); ++member) {
    for (std::size_t i = 0; i + 1 < commands.size(); ++i) {
      variables[commands[i].slot].set(script::evaluate(commands[i].expression, scope));
    }
    for (std::size_t i = 0; i < references.size(); ++i) {
      variables[references[i].slot].append_to(arrays_[i]);
      arrays_[i] += ',';
    }
  }
  for (std::string& array : arrays_) array.back() = '}';
}

}  // namespace pgconc::workloads
