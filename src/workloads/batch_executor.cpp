#include "call_maker.hpp"
#include "script_workload.hpp"

namespace pgconc::workloads {
namespace {

class BatchExecutor final : public engine::Executor {
 public:
  BatchExecutor(ScriptWorkload& workload, engine::Sender& connection)
      : workload_(workload),
        connection_(connection),
        commands_(workload.scripts().front().commands),
        arrays_(workload.task().symbols.names().size()) {}

  std::size_t begin(std::size_t /*client*/) override { return 0; }

  engine::Attempt run(std::size_t client) override {
    Random& random = workload_.state(client).random;
    const Random before = random;
    const script::Symbols& symbols = workload_.task().symbols;
    draw_members({symbols, workload_.variables(client), random});
    const engine::Reply reply =
        connection_.execute(calls_.make(0, commands_.back().sql, {symbols, arrays_.data(), random},
                                        connection_.protocol()),
                            nullptr);
    if (reply.ok()) return {};
    const engine::Attempt step = step_after(workload_.task(), reply, connection_.error());
    // The retry then draws the same members.
    if (step.outcome == engine::Attempt::Outcome::conflict) random = before;
    return step;
  }

 private:
  void draw_members(const script::Scope& scope) {
    texts_.clear();
    for (std::size_t i = 0; i + 1 < commands_.size(); ++i)
      texts_.push_back(&(arrays_[commands_[i].slot].set_literal() += '{'));
    for (std::int64_t member = 0; member < workload_.weight(); ++member) {
      for (std::size_t i = 0; i < texts_.size(); ++i) {
        script::assign(commands_[i], scope);
        scope.variables[commands_[i].slot].append_to(*texts_[i]);
        *texts_[i] += ',';
      }
    }
    for (std::string* text : texts_) text->back() = '}';
  }

  ScriptWorkload& workload_;
  engine::Sender& connection_;
  const std::vector<script::Command>& commands_;
  std::vector<script::Variable> arrays_;
  std::vector<std::string*> texts_;  ///< of the array of each \set
  CallMaker calls_;
};

}  // namespace

std::unique_ptr<engine::Executor> make_batch_executor(ScriptWorkload& workload,
                                                      engine::Sender& connection) {
  return std::make_unique<BatchExecutor>(workload, connection);
}

}  // namespace pgconc::workloads
