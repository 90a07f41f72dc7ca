#pragma once

#include "arrivals.hpp"
#include "control.hpp"
#include "mender.hpp"
#include "tally.hpp"

namespace pgconc::engine {

/// The engine's record of one client. Its variables are in the workload.
struct Client {
  TimePoint due;    ///< when its current transaction was due
  TimePoint ready;  ///< from when it wants a connection
  Duration service{};
  Duration pool_wait{};
  std::int64_t ended = 0;
  std::int64_t conflicts = 0;  ///< of the current transaction
  std::uint32_t id = 0;
  std::uint32_t kind = 0;
  bool in_flight = false;
};

/// A connection, with all that its holder may use without a lock.
struct Lane {
  Connection* connection = nullptr;
  std::unique_ptr<Executor> executor;
  Tally* tally = nullptr;
  Random jitter;
  std::uint64_t losses_seen = 0;  ///< of any lane, when this one was last known to be up
  bool down = false;              ///< the mender has the connection
};

/// The retry loop, pacing and accounting that both schedulers share. A scheduler only decides
/// which client gets which lane, and when.
class Driver {
 public:
  Driver(const plan::Load& load, Workload& workload, Control& control, Mender& mender,
         std::uint64_t seed);

  /// Sets when the client's first transaction is due. False if it has none.
  bool admit(Client& client);

  /// Runs `client`, which is ready, until it ends a transaction or must wait without the lane.
  /// `now` is the time on entry and on return. False if the client is finished; otherwise it
  /// wants a lane again from `client.ready` on.
  bool serve(Client& client, Lane& lane, TimePoint& now);

  /// Arrivals before the window's end that no client ever took. Call once, after the run.
  std::int64_t untaken_arrivals();

 private:
  bool advance(Client& client, Lane& lane, TimePoint& now);
  bool await_connection(const Client& client, Lane& lane, TimePoint& now);
  Step attempt(Client& client, Lane& lane);
  std::optional<Duration> wait_before_retry(Client& client, Lane& lane, TimePoint now) const;
  std::int64_t results::Counters::*settle(Step::Outcome outcome, Lane& lane, TimePoint now);
  bool schedule_next(Client& client, TimePoint free);

  const plan::Load& load_;
  Workload& workload_;
  Control& control_;
  Mender& mender_;
  std::optional<Arrivals> arrivals_;
};

}  // namespace pgconc::engine
