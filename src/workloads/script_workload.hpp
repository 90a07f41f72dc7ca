#pragma once

#include "pgconc/base/random.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

/// What a failed reply means for the transaction.
engine::Attempt step_after(const Task& task, const engine::Reply& reply,
                           const engine::ServerError& error);

/// A task's scripts, and the state of every client that runs them.
class ScriptWorkload : public engine::Workload {
 public:
  /// What the interpreter needs to know of a command beyond its syntax.
  struct Annotation {
    std::size_t statement = 0;  ///< the engine's number, for SQL
    bool sql_may_follow = false;
  };

  struct ClientState {
    Random random;
    std::uint32_t script = 0;
    std::uint32_t position = 0;       ///< outside a transaction, or at the start of `block`
    std::optional<sql::Modes> block;  ///< that a retry has to open first
    engine::Effects effects;          ///< of the pass so far
  };

  ScriptWorkload(const Task& task, const Variables& variables, const plan::Load& load,
                 std::uint64_t seed);

  const std::vector<engine::WorkloadStatement>& statements() const override { return statements_; }
  const std::vector<std::string>& kinds() const override { return kinds_; }
  std::int64_t weight() const override { return batch_size_; }
  std::unique_ptr<engine::Executor> make_executor(engine::Sender& connection) override;
  void add_figures(results::Measurement& measurement) const override;

  const Task& task() const { return task_; }
  plan::Style style() const { return style_; }
  const std::vector<script::Script>& scripts() const { return scripts_; }
  const std::vector<Annotation>& annotations(std::size_t script) const {
    return annotations_[script];
  }
  ClientState& state(std::size_t client) { return clients_[client]; }
  script::Variable* variables(std::size_t client) {
    return variables_.data() + client * task_.symbols.names().size();
  }

  /// Gives the client the variables and the generator that it began with.
  void reset(std::size_t client);

  /// By the scripts' weights.
  std::uint32_t choose_script(Random& random) const;

 protected:
  void prepare_on_use();

 private:
  void annotate(const script::Script& script, const std::string& own_setting);

  const Task& task_;
  plan::Style style_;
  std::int64_t batch_size_;
  std::vector<script::Script> scripts_;  ///< those of the style
  std::vector<engine::WorkloadStatement> statements_;
  std::vector<std::string> kinds_;
  std::vector<std::vector<Annotation>> annotations_;
  std::vector<std::uint64_t> cumulative_weights_;
  std::uint64_t seed_;
  std::int64_t first_client_;
  std::vector<script::Variable> initial_;
  std::optional<script::Slot> id_slot_;
  std::vector<ClientState> clients_;
  std::vector<script::Variable> variables_;
};

/// Runs a script of \set commands and one statement in the batch style: the commands run once for
/// each member, and the statement once, with each of their variables as an array of its values.
std::unique_ptr<engine::Executor> make_batch_executor(ScriptWorkload& workload,
                                                      engine::Sender& connection);

}  // namespace pgconc::workloads
