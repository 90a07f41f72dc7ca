#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "pgconc/base/error.hpp"
#include "pgconc/engine/sender.hpp"
#include "pgconc/script/evaluator.hpp"

namespace pgconc::results {
struct Measurement;
}

namespace pgconc::engine {

/// What came of running a client's transaction as far as it could go.
struct Attempt {
  enum class Outcome : std::uint8_t {
    committed,
    rolled_back,  ///< as intended
    conflict,     ///< the client is rewound to the same inputs, and may run again
    failed,
    lost,
    in_doubt,
    prepared,  ///< the engine's own word for one that is left between the two phases of a commit
    paused,    ///< outside a transaction; it goes on after `pause`, on any connection
  };
  Outcome outcome = Outcome::committed;

  /// With any other outcome than `paused`, a sleep that follows the last statement.
  Duration pause{};
  /// Some part of it has committed, or may have, something that writes.
  bool kept_writes = false;
};

/// A script has run to its end, and left its transaction open.
class LeftOpen : public RunError {
 public:
  using RunError::RunError;
};

/// Runs clients' transactions on one connection, as straight-line code. A client keeps its
/// variables, generator and position in the `Workload`, so any executor can continue it.
///
/// An exception fails the whole run. Never wait on the connection inside a `catch` block: the
/// fiber may be switched there, which corrupts the runtime's exception state.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Starts the client's next transaction. Returns its place among `Workload::kinds`.
  virtual std::size_t begin(std::size_t client) = 0;

  /// For playing one transaction many times: makes the client as it was at first, and starts a
  /// transaction of that kind. Its inputs come from `draws`, which must last until it has run.
  virtual void begin_afresh(std::size_t /*client*/, std::size_t /*kind*/,
                            script::Draws& /*draws*/) {
    throw std::logic_error("this style cannot be played step by step");
  }

  /// The engine rolls back whatever a failure leaves open.
  virtual Attempt run(std::size_t client) = 0;

  /// After a `run` that failed or threw: which of its script's commands did, counted from 0.
  virtual std::size_t command() const { return 0; }

  /// Starts to load what going on will need, and itself reads only this object.
  virtual void prefetch() const {}
};

/// The transactions of one run, and the state of its clients. Executors on several threads use it
/// at once, but never for the same client.
class Workload {
 public:
  virtual ~Workload() = default;
  virtual const std::vector<WorkloadStatement>& statements() const = 0;
  /// The names of the kinds of transaction in the mix.
  virtual const std::vector<std::string>& kinds() const = 0;
  /// How many business transactions each of its transactions counts as.
  virtual std::int64_t weight() const = 0;
  /// How long a client of a closed loop is idle before its next transaction is due, which is no
  /// part of any latency. Asked once before each.
  virtual Duration idle_time(std::size_t /*client*/) { return {}; }
  virtual std::unique_ptr<Executor> make_executor(Sender& connection) = 0;
  /// After the run: adds what it counted itself.
  virtual void add_figures(results::Measurement& /*measurement*/) const {}
};

}  // namespace pgconc::engine
