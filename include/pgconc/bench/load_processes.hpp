#pragma once

#include <memory>

#include <functional>
#include "pgconc/site/server_under_test.hpp"

namespace pgconc::bench {

struct ForeignRun;
struct Job;
struct RunOrder;
class OtherShares;

/// The processes that make a job's load. By itself, it is this process alone.
class LoadProcesses {
 public:
  virtual ~LoadProcesses() = default;

  /// The leader does all that a lone pgconc does, and the others only add load on its orders.
  virtual bool leads() const { return true; }
  /// For the others: carries out orders until the leader leaves. Throws only if MPI fails.
  virtual void follow(const Stop& /*stop*/) {}
  /// Ends the job for all. If one is lost, the process exits here with `status`.
  virtual void leave(int /*status*/) {}

  /// Before the first results: fits `job` to these processes. Throws `UsageError` if one of them
  /// would reach another server, or none.
  virtual void take_on(Job& /*job*/, const std::vector<site::ServerOptions>& /*servers*/) {}

  /// What would make a reader distrust the load of `job`.
  virtual Strings warnings(const Job& /*job*/) const { return {}; }

  /// Whether a launcher may kill this process because another one died.
  virtual bool has_launcher() const { return false; }

  /// Has every other process connect once. Throws `RunError`, which names the process.
  virtual void check_reach(const db::Target& /*target*/, const Stop& /*stop*/) {}

  /// Before the first run. Throws `RunError` unless there are threads and files enough.
  virtual void reserve(const Job& job);

  /// Makes a whole run, if these processes are no clients of pgconc's. Throws `RunError` or
  /// `Interrupted`.
  virtual std::optional<results::Measurement> make_run(const ForeignRun& /*run*/) { return {}; }

  /// Hands out a run, and leaves in `order` the share of this process. Throws `RunError`.
  virtual std::unique_ptr<OtherShares> divide(RunOrder& order, const Stop& stop);

  /// Why no more runs can be made; empty while they can.
  virtual std::string ending() const { return {}; }

  /// After the last run: adds what is known only then.
  virtual void conclude(results::Results& /*results*/) const {}
};

/// The processes that an MPI launcher started together. Without one it is this process alone, and
/// MPI is never loaded. Call it before any thread is started, and use it on the main thread. Throws
/// `RunError` under a launcher that this build cannot work with. If MPI hangs as it starts,
/// `print_error` is called on another thread, and the process exits.
std::unique_ptr<LoadProcesses> join_processes(
    const std::function<void(const std::string&)>& print_error);

}  // namespace pgconc::bench
