#pragma once

#include "delayed_network.hpp"
#include "pgconc/bench/transaction_log.hpp"
#include "pgconc/engine/engine.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::bench {

/// All that a run needs, since another machine has neither the files nor the plan.
struct RunOrder {
  workloads::TaskSource task;
  workloads::Variables variables;
  plan::Load load;
  engine::Endpoint endpoint;  ///< of the server itself: each process has a relay of its own
  Duration round_trip{};
  std::uint64_t seed = 0;  ///< the same for all processes, as their clients' ids differ
  bool per_statement = false;
  std::optional<TransactionLogOptions> log;

  /// How long work in flight may go on. A transaction that is merely far away should still finish.
  Duration grace() const {
    constexpr Duration a_year = std::chrono::hours(24 * 365);
    return load.limits.lets_finish ? a_year : engine::RunOptions().grace + 20 * round_trip;
  }
};

db::Target target_of(const db::Target::Keywords& keywords);

/// This process's part of a run: its clients, on fresh connections, behind the delay of `--rtt`.
class LoadShare {
 public:
  /// Connects. `route` is called only if there is a delay. Throws `RunError` or `Interrupted`.
  LoadShare(const workloads::Task& task, const RunOrder& order,
            const std::function<const db::Route&()>& route, const Stop& stop);

  std::vector<int> backends() const { return timed_->backend_pids(); }

  const RunOrder& order() const { return order_; }

  /// These three are for before the run.
  const Strings& scripts() const { return workload_->kinds(); }
  engine::TimedRun& timed() { return timed_.value(); }
  const std::vector<engine::WorkloadStatement>& statements() const {
    return workload_->statements();
  }

  /// `hooks` has the callbacks; the rest comes from the order. If the run fails, its
  /// connections are closed, since their locks could hold up other processes for ever. Before that,
  /// `on_failure` must stop whatever reads their trails.
  engine::RunResult run(engine::RunOptions hooks, const std::function<void()>& on_failure = {});

  /// As `engine::TimedRun` gives them.
  Strings changed_settings() { return timed_ ? timed_->changed_settings() : Strings(); }

 private:
  const RunOrder& order_;
  std::optional<DelayedNetwork> network_;
  std::unique_ptr<engine::Workload> workload_;
  std::optional<engine::TimedRun> timed_;
};

/// The parts of a run that other processes carry, as the leading process sees them. The calls come
/// in this order, and none while its own clock runs. A process alone has none to wait for.
class OtherShares {
 public:
  virtual ~OtherShares() = default;
  /// Has them connect, and adds their backends.
  virtual void connect(std::vector<int>& /*backends*/) {}
  /// Returns as they start.
  virtual void start() {}
  /// Waits for their runs. A failure of theirs becomes that of `own`.
  virtual void await_end(engine::RunResult& /*own*/) {}
  /// Lets them disconnect, and makes `own` the whole run.
  virtual void finish(engine::RunResult& /*own*/) {}
};

}  // namespace pgconc::bench
