#pragma once

#include "connection/prepared_transactions.hpp"
#include "connection/reconnector.hpp"
#include "control.hpp"
#include "recorder.hpp"
#include "schedulers/arrivals.hpp"

namespace pgconc::engine {

/// The engine's record of one client. Its variables are in the workload.
struct Client {
  TimePoint due;    ///< when its current transaction was due
  TimePoint ready;  ///< from when it wants a connection, or can take an arrival
  Duration service{};
  Duration pool_wait{};
  Duration connecting{};
  std::int64_t ended = 0;
  std::int64_t conflicts = 0;  ///< of the current transaction
  std::uint32_t id = 0;
  std::uint32_t kind = 0;
  bool in_flight = false;
  bool awaits_arrival = false;  ///< in an open loop, between transactions
};

/// A connection, with all that its holder may use without a lock.
struct Lane {
  Connection* connection = nullptr;
  std::unique_ptr<Executor> executor;
  Recorder* recorder = nullptr;
  Random jitter;
  std::uint64_t losses_seen = 0;  ///< of any lane, when this one was last known to be up
  bool down = false;              ///< the reconnector has the connection
};

/// The retry loop, pacing and accounting that both schedulers share. A scheduler only decides
/// which client gets which lane, and when.
class Driver {
 public:
  Driver(const plan::Load& load, Workload& workload, Control& control, Reconnector& reconnector,
         PreparedTransactions& prepared, std::uint64_t seed, bool is_open_ended);

  /// Sets when the client's first transaction is due. False if it has none. Only a closed loop
  /// needs the window for that.
  bool admit(Client& client);

  /// For a client that `awaits_arrival`, once it is `ready`. False if none is left.
  bool take_arrival(Client& client);

  /// Runs `client`, which is ready, until it ends a transaction or must wait without the lane.
  /// `now` is the time on entry and on return. False if the client is finished; otherwise it
  /// wants a lane, or an arrival, from `client.ready` on.
  bool serve(Client& client, Lane& lane, TimePoint& now);

  /// Once an open-ended run has its end.
  void end_arrivals() {
    if (arrivals_) arrivals_->end_at(control_.window.end() - control_.window.launch);
  }

  /// Counts the arrivals before the window's end that no client ever took. Call once, after the
  /// run.
  void count_untaken_arrivals(Recorder& recorder);

 private:
  bool advance(Client& client, Lane& lane, TimePoint& now);
  /// After the script itself has failed.
  bool abandon(Client& client, Lane& lane, const ServerError& failure, bool ran_to_end,
               TimePoint& now);
  void count_unstarted(const Client& client, Recorder& recorder, TimePoint now) const;
  bool await_connection(const Client& client, Lane& lane, TimePoint& now);
  bool skip(Client& client, Lane& lane, TimePoint now);
  bool finish(Client& client, Lane& lane, Attempt step, TimePoint now);
  bool end_client(const Client& client, Lane& lane, const ServerError& error);
  Attempt attempt(Client& client, Lane& lane);
  Attempt::Outcome leave_prepared(const Client& client, Lane& lane, Attempt::Outcome outcome);
  void give_up_if_broken(Lane& lane, TimePoint now);
  std::optional<Duration> wait_before_retry(Client& client, Lane& lane, TimePoint now) const;
  std::int64_t results::Counters::*settle(const Client& client, Attempt::Outcome outcome,
                                          Lane& lane, TimePoint now);
  /// A conflict then ends its transaction for lack of time, which to an observer is no failure.
  bool is_cut_off(TimePoint now) const {
    return load_.limits.lets_finish && now >= control_.window.end();
  }
  bool schedule_next(Client& client, TimePoint free);

  const plan::Load& load_;
  Workload& workload_;
  Control& control_;
  Reconnector& reconnector_;
  PreparedTransactions& prepared_;
  std::optional<Arrivals> arrivals_;
  std::atomic<std::int64_t> ended_clients_{0};
};

}  // namespace pgconc::engine
