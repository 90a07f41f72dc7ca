#pragma once

#include "pgconc/engine/sender.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/results/run.hpp"

namespace pgconc::engine {

struct RunResult;
struct Window;

struct EndedTransaction {
  enum class Outcome : std::uint8_t {
    done,  ///< committed, or rolled back or left prepared as intended
    skipped,
    serialization_failure,
    deadlock,
    failed,  ///< in any other way, or with an unknown end
  };

  std::uint32_t client = 0;  ///< among those of this process
  std::uint32_t kind = 0;
  Outcome outcome = Outcome::done;
  std::int64_t number = 0;  ///< among the client's, from 1
  std::int64_t retries = 0;
  TimePoint end;
  Duration latency{};     ///< from when it was due
  Duration lag{};         ///< the part of that before it had an open connection
  Duration connecting{};  ///< the part of the lag that it took to open one
};

/// A conflict, or an error that ends its client.
struct Setback {
  enum class Sequel : std::uint8_t { retry, failure, end_of_client };

  std::uint32_t client = 0;
  std::uint32_t kind = 0;
  std::size_t command = 0;  ///< as `Executor::command`
  Sequel sequel = Sequel::retry;
  const ServerError& error;  ///< with no SQLSTATE, the script itself has failed
};

/// Follows a run transaction by transaction. `ended` and `set_back` come on the clock, from several
/// threads at once, but from one at a time for each `source`.
class TransactionObserver {
 public:
  /// Each source is below this: an event loop, or a connection that threads take in turn.
  static std::size_t sources_of(const plan::Load& load) {
    return load.scheduler == plan::SchedulerKind::threads ? load.connections : load.threads;
  }

  virtual ~TransactionObserver() = default;
  /// On the caller's thread. The workers have been released already.
  virtual void launched(const Window& window) = 0;
  /// Not for the warm-up, nor for a transaction whose error ends its client.
  virtual void ended(std::size_t source, const EndedTransaction& transaction) = 0;
  virtual void set_back(std::size_t /*source*/, const Setback& /*setback*/) {}
  /// On the caller's thread, once the workers are done.
  virtual void finished(RunResult& result) = 0;
};

}  // namespace pgconc::engine
