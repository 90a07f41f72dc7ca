// Clients that run scripts by pgbench's rules.

#include <atomic>
#include <deque>

#include "../interpreter.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::workloads {
namespace {

/// pgbench seeds its generators from one sequence, in this order. So the same seed gives the same
/// inputs in both programs.
struct Generators {
  Generators(std::uint64_t seed, const plan::Load& load, Variables given)
      : variables(std::move(given)) {
    Random seeds(seed);
    for (std::int64_t i = 0; i < load.clients; ++i) of_clients.emplace_back(seeds.next());
    if (variables.count("default_seed") == 0)
      variables["default_seed"] = static_cast<std::int64_t>(seeds.next());
    variables.emplace("random_seed", static_cast<std::int64_t>(seed));
    for (std::int64_t i = 0; i < load.threads; ++i) {
      of_threads.emplace_back(seeds.next());
      seeds.next();  // for its arrivals
      seeds.next();  // for the sampling of its log
    }
  }

  Variables variables;
  std::vector<Random> of_clients;
  std::vector<Random> of_threads;  ///< they choose the scripts
};

struct CommandTime {
  Duration total{};
  std::int64_t count = 0;
};
/// By script, and then by its listing.
using CommandTimes = std::vector<std::vector<CommandTime>>;

class PgbenchWorkload final : public ScriptWorkload {
 public:
  PgbenchWorkload(const Task& task, Generators generators, const plan::Load& load,
                  std::uint64_t seed)
      : ScriptWorkload(task, generators.variables, load, seed),
        choosers_(std::move(generators.of_threads)) {
    prepare_on_use();
    for (std::size_t i = 0; i < generators.of_clients.size(); ++i)
      state(i).random = generators.of_clients[i];
  }

  std::unique_ptr<engine::Executor> make_executor(engine::Sender& connection) override;
  void add_figures(results::Measurement& measurement) const override;

  /// Each client has a connection of its own, so this is the generator of the loop that runs it.
  Random& chooser(std::size_t client) { return choosers_[client % choosers_.size()]; }
  void note_repeated_commit() { has_repeated_commit_ = true; }

 private:
  std::vector<Random> choosers_;
  std::deque<CommandTimes> times_;  ///< of each executor, on request
  std::atomic<bool> has_repeated_commit_{false};
};

/// It serves one client. A retry repeats the whole script with the same random numbers, and keeps
/// what the failed try did to the variables.
class PgbenchInterpreter final : public Interpreter {
 public:
  PgbenchInterpreter(PgbenchWorkload& workload, engine::Sender& connection, CommandTimes* times)
      : Interpreter(workload, connection), clients_(workload), times_(times) {}

  std::size_t begin(std::size_t client) override {
    client_ = &clients_.state(client);
    client_->script = clients_.choose_script(clients_.chooser(client));
    first_random_ = client_->random;
    has_committed_ = false;
    return client_->script;
  }

  engine::Attempt run(std::size_t client) override {
    *client_ = {first_random_, client_->script};
    if (has_committed_) clients_.note_repeated_commit();
    if (times_ != nullptr) command_start_ = Clock::now();
    return Interpreter::run(client);
  }

 private:
  bool sleeps_on_connection() const override { return true; }
  void store_null(script::Variable& variable) const override { variable.set_text(""); }

  engine::Attempt fail(const engine::Reply& reply) override {
    const engine::ServerError& error = connection().error();
    engine::Attempt step = step_after(clients_.task(), reply, error);
    step.kept_writes = step.kept_writes || client_->effects.kept_writes;
    // The engine gives a conflict as an error where a retry would repeat a commit.
    if (reply.status == engine::Reply::Status::error && sqlstate::is_conflict(error.sqlstate)) {
      step.outcome = engine::Attempt::Outcome::conflict;
    }
    has_committed_ = step.kept_writes;
    return step;
  }

  void command_done(const script::Command& command) override {
    if (times_ == nullptr) return;
    const TimePoint now = Clock::now();
    CommandTime& time = (*times_)[client_->script][command.listed];
    time.total += now - std::exchange(command_start_, now);
    ++time.count;
  }

  PgbenchWorkload& clients_;
  ScriptWorkload::ClientState* client_ = nullptr;
  Random first_random_;
  bool has_committed_ = false;  ///< in the try before
  CommandTimes* times_;
  TimePoint command_start_;
};

std::unique_ptr<engine::Executor> PgbenchWorkload::make_executor(engine::Sender& connection) {
  CommandTimes* times = nullptr;
  if (task().source.as_pgbench.value().times_commands) {
    times = &times_.emplace_back();
    for (const script::Script& script : scripts()) times->emplace_back(script.listing.size());
  }
  return std::make_unique<PgbenchInterpreter>(*this, connection, times);
}

void PgbenchWorkload::add_figures(results::Measurement& measurement) const {
  if (has_repeated_commit_) {
    measurement.notes.emplace_back(
        "Some retries repeated work that had already committed, since a retry runs the whole "
        "script, as in pgbench.");
  }
  for (std::size_t script = 0; script < scripts().size(); ++script) {
    for (std::size_t line = 0; line < scripts()[script].listing.size(); ++line) {
      CommandTime all;
      for (const CommandTimes& times : times_) {
        all.total += times[script][line].total;
        all.count += times[script][line].count;
      }
      measurement.commands_ms.push_back(all.count == 0 ? 0
                                                       : to_milliseconds(all.total / all.count));
    }
  }
}

class PgbenchDriver final : public TaskDriver {
 public:
  /// A client that reads a variable with no value ends there, and not before.
  void check_variables(const Task& /*task*/,
                       const std::set<std::string>& /*given*/) const override {}

  void describe(const Task& task, plan::TaskEntry& entry) const override {
    TaskDriver::describe(task, entry);
    entry.uses_pipeline = false;  // likewise
  }

  std::unique_ptr<engine::Workload> make_workload(const Task& task, const Variables& variables,
                                                  const plan::Load& load,
                                                  std::uint64_t seed) const override {
    const std::uint64_t chosen = task.source.as_pgbench.value().seed.value_or(seed);
    return std::make_unique<PgbenchWorkload>(task, Generators(chosen, load, variables), load,
                                             chosen);
  }
};

}  // namespace

const TaskDriver& pgbench_driver() {
  static const PgbenchDriver driver;
  return driver;
}

}  // namespace pgconc::workloads
