#include "driver.hpp"

namespace pgconc::engine {

using Outcome = Step::Outcome;
using results::Counters;

Driver::Driver(const plan::Load& load, Workload& workload, Control& control, Mender& mender,
               std::uint64_t seed)
    : load_(load), workload_(workload), control_(control), mender_(mender) {
  if (load.rate) arrivals_.emplace(*load.rate, seed);
}

bool Driver::admit(Client& client) {
  return schedule_next(client, control_.window.launch);
}

bool Driver::serve(Client& client, Lane& lane, TimePoint& now) {
  try {
    return advance(client, lane, now);
  } catch (const std::exception& error) {
    control_.fail(error.what());
  }
  // Other clients may be waiting for this one's locks. An open pipeline is left to the cancel.
  if (!lane.down && !lane.connection->in_pipeline() && !lane.connection->roll_back()) {
    lane.down = true;
    mender_.take(*lane.connection, now);
  }
  return false;
}

bool Driver::advance(Client& client, Lane& lane, TimePoint& now) {
  const bool connected =
      lane.losses_seen == mender_.losses() || await_connection(client, lane, now);
  if (!client.in_flight) {
    if (now >= control_.window.end || control_.aborted()) {
      if (arrivals_) lane.tally->count_backlog();
      return false;
    }
    client.kind = static_cast<std::uint32_t>(lane.executor->begin(client.id));
    client.in_flight = true;
    client.conflicts = 0;
    client.service = client.pool_wait = {};
  }
  client.pool_wait += std::max(now - client.ready, Duration::zero());
  const TimePoint acquired = now;
  Step step;
  std::optional<Duration> wait;  // set while the transaction is to go on
  do {
    step = connected ? attempt(client, lane) : Step{Outcome::lost};
    now = Clock::now();
    wait = step.outcome == Outcome::conflict ? wait_before_retry(client, lane, now)
           : step.outcome == Outcome::paused ? std::optional(step.pause)
                                             : std::nullopt;
  } while (wait == Duration::zero());
  client.service += now - acquired;
  if (wait) {
    client.ready = now + *wait;
    return true;
  }
  const TimePoint free = now + step.pause;
  lane.tally->count_ending({settle(step.outcome, lane, now), client.kind, now, free - client.due,
                            client.service, client.pool_wait});
  lane.tally->extend_to(free);
  client.in_flight = false;
  ++client.ended;
  return schedule_next(client, free);
}

/// After any lane's loss. Whatever broke that one may have broken this one too, and finding that
/// out by a statement would cost a transaction. False if the client's time is over first.
bool Driver::await_connection(const Client& client, Lane& lane, TimePoint& now) {
  const std::uint64_t losses = mender_.losses();
  if (!lane.down && !lane.connection->is_alive()) {
    lane.down = true;
    mender_.take_idle(*lane.connection);
  }
  while (lane.down && mender_.has(*lane.connection)) {
    if (control_.aborted() || (!client.in_flight && now >= control_.window.end)) return false;
    lane.connection->sleep(link::reconnection_interval / 5);
    now = Clock::now();
  }
  if (std::exchange(lane.down, false)) lane.connection->resume();
  lane.losses_seen = losses;
  return true;
}

Step Driver::attempt(Client& client, Lane& lane) {
  Step step = lane.executor->run(client.id);
  const bool may_be_open = step.outcome == Outcome::conflict || step.outcome == Outcome::failed ||
                           step.outcome == Outcome::rolled_back;
  if (may_be_open && !lane.connection->roll_back()) return {Outcome::lost};
  // Once the run is aborted nobody sleeps: the client goes on to a statement, which is refused.
  if (step.outcome == Outcome::paused && control_.aborted()) step.pause = {};
  return step;
}

/// Counts the retry, or returns nothing if the transaction has to give up.
std::optional<Duration> Driver::wait_before_retry(Client& client, Lane& lane, TimePoint now) const {
  const plan::Limits& limits = load_.limits;
  if (++client.conflicts == limits.max_tries) return std::nullopt;
  Duration wait{};
  if (const plan::Backoff& backoff = load_.backoff; backoff.high > Duration::zero()) {
    Duration ceiling = backoff.low;
    for (std::int64_t i = 0; i < client.conflicts && ceiling < backoff.high; ++i) ceiling *= 2;
    const Duration spread = std::min(ceiling, backoff.high) - backoff.low;
    wait = backoff.low + Duration(lane.jitter.up_to(spread.count()));
  }
  if (limits.deadline && now + wait > client.due + *limits.deadline) return std::nullopt;
  lane.tally->count_retry(client.kind, lane.connection->error(), now);
  return control_.aborted() ? Duration::zero() : wait;
}

/// Records the cause of a failure, and returns the counter for the outcome.
std::int64_t Counters::*Driver::settle(Step::Outcome outcome, Lane& lane, TimePoint now) {
  if (outcome == Outcome::committed) return &Counters::committed;
  if (outcome == Outcome::rolled_back) return &Counters::rolled_back;
  const ServerError& error = lane.connection->error();
  const bool broken = outcome == Outcome::lost || outcome == Outcome::in_doubt;
  if (broken && !std::exchange(lane.down, true)) mender_.take(*lane.connection, now);
  // The outage is the account of a commit in doubt, which is no failure.
  if (outcome == Outcome::in_doubt) return &Counters::unknown;
  if (control_.aborted() && (broken || error.sqlstate == query_canceled)) {
    lane.tally->count_cancelled();
  } else {
    lane.tally->count_error(
        error, broken ? "connection lost" : workload_.statements()[error.statement].where, now);
  }
  return &Counters::failed;
}

bool Driver::schedule_next(Client& client, TimePoint free) {
  if (!load_.limits.duration && client.ended == load_.limits.transactions) return false;
  client.due = arrivals_ ? control_.window.launch + arrivals_->take()
                         : free + workload_.idle_time(client.id);
  // An overdue arrival has been waiting for a client, and so for a connection, since it was due.
  client.ready = client.due;
  if (client.due >= control_.window.end) return false;
  if (free > client.due && free > Clock::now()) client.ready = free;
  return true;
}

std::int64_t Driver::untaken_arrivals() {
  if (!arrivals_ || !load_.limits.duration) return 0;
  return arrivals_->take_all_before(control_.window.end - control_.window.launch);
}

}  // namespace pgconc::engine
