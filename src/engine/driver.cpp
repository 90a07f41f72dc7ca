#include "driver.hpp"

#include <fmt/core.h>

#include "error_text.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::engine {

using Outcome = Attempt::Outcome;
using results::Counters;

namespace {

bool connect(Client& client, Lane& lane, TimePoint& now) {
  const bool connected = lane.connection->connect();
  const TimePoint start = std::exchange(now, Clock::now());
  client.connecting += now - start;
  if (connected) lane.recorder->count_connecting(start, now);
  return connected;
}

void tell_of_end(const Client& client, const Lane& lane, Outcome outcome, TimePoint end) {
  using Told = EndedTransaction::Outcome;
  const bool gave_up = outcome == Outcome::conflict;
  const bool is_done = outcome == Outcome::committed || outcome == Outcome::rolled_back ||
                       outcome == Outcome::prepared;
  const Told told = is_done    ? Told::done
                    : !gave_up ? Told::failed
                    : lane.connection->error().conflict == Conflict::deadlock
                        ? Told::deadlock
                        : Told::serialization_failure;
  lane.recorder->tell(EndedTransaction{client.id, client.kind, told, client.ended,
                                       client.conflicts - (gave_up ? 1 : 0), end, end - client.due,
                                       client.pool_wait + client.connecting, client.connecting});
}

void tell_of_setback(const Client& client, const Lane& lane, Setback::Sequel sequel,
                     const ServerError& error) {
  if (lane.recorder->is_observed())
    lane.recorder->tell(Setback{client.id, client.kind, lane.executor->command(), sequel, error});
}

}  // namespace

Driver::Driver(const plan::Load& load, Workload& workload, Control& control,
               Reconnector& reconnector, PreparedTransactions& prepared, std::uint64_t seed,
               bool is_open_ended)
    : load_(load),
      workload_(workload),
      control_(control),
      reconnector_(reconnector),
      prepared_(prepared) {
  if (load.rate) arrivals_.emplace(load, seed, is_open_ended);
}

bool Driver::admit(Client& client) {
  return schedule_next(client, control_.window.launch);
}

bool Driver::take_arrival(Client& client) {
  const std::optional<Duration> offset = arrivals_->take();
  if (!offset) return false;
  client.awaits_arrival = false;
  client.due = control_.window.launch + *offset;
  client.ready = std::max(client.ready, client.due);
  return true;
}

bool Driver::serve(Client& client, Lane& lane, TimePoint& now) {
  std::optional<ServerError> failure;
  bool ran_to_end = false;
  try {
    return advance(client, lane, now);
  } catch (const std::exception& error) {
    failure.emplace().message = error.what();
    ran_to_end = dynamic_cast<const LeftOpen*>(&error) != nullptr;
  }
  // Outside the handler, since a thread's fibers share its record of the exception being handled.
  return abandon(client, lane, *failure, ran_to_end, now);
}

bool Driver::abandon(Client& client, Lane& lane, const ServerError& failure, bool ran_to_end,
                     TimePoint& now) {
  if (load_.limits.on_error != plan::OnError::go_on) {
    now = Clock::now();
    lane.recorder->count_ending({&Counters::failed, client.kind, now, now - client.due});
    // To an observer it is done, as to pgbench: closing the connection rolls it back.
    ++client.ended;
    if (ran_to_end) tell_of_end(client, lane, Outcome::rolled_back, now);
    return end_client(client, lane, failure);
  }
  control_.fail(failure.message);
  // Other clients may be waiting for this one's locks. An open pipeline is left to the cancel.
  if (!lane.down && !lane.connection->in_pipeline()) {
    lane.connection->roll_back();
    give_up_if_broken(lane, now);
  }
  return false;
}

bool Driver::advance(Client& client, Lane& lane, TimePoint& now) {
  bool connected = lane.losses_seen == reconnector_.losses() || await_connection(client, lane, now);
  if (!client.in_flight) {
    if (now >= control_.window.end() || control_.aborted()) {
      count_unstarted(client, *lane.recorder, now);
      return false;
    }
    client.kind = static_cast<std::uint32_t>(lane.executor->begin(client.id));
    lane.recorder->count_start();
    if (load_.limits.most_lag && client.ready - client.due > *load_.limits.most_lag)
      return skip(client, lane, now);
    client.in_flight = true;
    client.conflicts = 0;
    client.service = client.pool_wait = client.connecting = {};
    // An overdue arrival has been waiting for a client, and so for a connection, since it was due.
    client.ready = client.due;
  }
  lane.connection->serve(client.id);
  client.pool_wait += std::max(now - client.ready, Duration::zero());
  const TimePoint acquired = now;
  if (connected && lane.connection->is_resting()) connected = connect(client, lane, now);
  Attempt step;
  std::optional<Duration> wait;  // set while the transaction is to go on
  do {
    step = connected ? attempt(client, lane) : Attempt{Outcome::lost};
    now = Clock::now();
    wait = step.outcome == Outcome::conflict ? wait_before_retry(client, lane, now)
           : step.outcome == Outcome::paused ? std::optional(step.pause)
                                             : std::nullopt;
    if (step.outcome == Outcome::conflict && !is_cut_off(now)) {
      tell_of_setback(client, lane, wait ? Setback::Sequel::retry : Setback::Sequel::failure,
                      lane.connection->error());
    }
  } while (wait == Duration::zero());
  client.service += now - acquired;
  bool wants_more = true;
  if (wait) {
    client.ready = now + *wait;
  } else {
    wants_more = finish(client, lane, step, now);
  }
  // A client that only pauses keeps its session, unless others share the lane.
  const bool keeps_session =
      !load_.connects_each_time || (wait && load_.clients <= load_.connections);
  if (!keeps_session && !lane.down) lane.connection->hang_up();
  return wants_more;
}

/// For the figures it is an arrival that never started.
bool Driver::skip(Client& client, Lane& lane, TimePoint now) {
  count_unstarted(client, *lane.recorder, now);
  lane.recorder->tell(EndedTransaction{client.id, client.kind, EndedTransaction::Outcome::skipped,
                                       ++client.ended, 0, now});
  return schedule_next(client, now);
}

bool Driver::finish(Client& client, Lane& lane, Attempt step, TimePoint now) {
  if (prepared_.is_used()) step.outcome = leave_prepared(client, lane, step.outcome);
  if (step.kept_writes && step.outcome != Outcome::committed)
    lane.recorder->incidents().partly_committed += lane.recorder->weight();
  // No worker sits through a closing sleep, but the transaction ends only with it.
  const TimePoint free = now + step.pause;
  lane.recorder->count_ending({settle(client, step.outcome, lane, now), client.kind, free,
                               free - client.due, client.service, client.pool_wait,
                               client.conflicts > 0 || step.outcome == Outcome::conflict});
  const bool is_error = step.outcome == Outcome::failed || step.outcome == Outcome::lost ||
                        step.outcome == Outcome::in_doubt;
  if (is_error && load_.limits.on_error != plan::OnError::go_on)
    return !control_.aborted() && end_client(client, lane, lane.connection->error());
  client.in_flight = false;
  ++client.ended;
  if (lane.recorder->is_observed() && (step.outcome != Outcome::conflict || !is_cut_off(now)))
    tell_of_end(client, lane, step.outcome, free);
  give_up_if_broken(lane, now);
  return schedule_next(client, free);
}

/// Closing its connection frees whatever it holds, for which other clients may be waiting.
bool Driver::end_client(const Client& client, Lane& lane, const ServerError& error) {
  const std::vector<WorkloadStatement>& statements = workload_.statements();
  const std::string sql =
      error.statement < statements.size() ? statements[error.statement].sql : "";
  lane.recorder->count_ended_client(
      fmt::format("client {}: {}", client.id, results::without_values(text_of(error, sql))));
  tell_of_setback(client, lane, Setback::Sequel::end_of_client, error);
  lane.connection->hang_up();
  if (++ended_clients_ == load_.clients || load_.limits.on_error == plan::OnError::end_run)
    control_.abort();
  return false;
}

void Driver::count_unstarted(const Client& client, Recorder& recorder, TimePoint now) const {
  // It was scheduled before an open-ended run got its end.
  if (client.due >= control_.window.end()) return;
  results::Incidents& incidents = recorder.incidents();
  ++(arrivals_ ? incidents.backlog : incidents.waiting);
  if (!arrivals_ && client.ended == 0) ++incidents.never_ran;
  recorder.count_unstarted(std::min(now, control_.window.end()) - client.due);
}

/// After any lane's loss. Whatever broke that one may have broken this one too, and finding that
/// out by a statement would cost a transaction. False if the client's time is over first.
bool Driver::await_connection(const Client& client, Lane& lane, TimePoint& now) {
  const std::uint64_t losses = reconnector_.losses();
  if (!lane.down && !lane.connection->is_alive()) {
    lane.down = true;
    reconnector_.take_idle(*lane.connection);
  }
  while (lane.down && reconnector_.has(*lane.connection)) {
    if (control_.aborted() || (!client.in_flight && now >= control_.window.end())) return false;
    lane.connection->sleep(pq::reconnection_interval / 5);
    now = Clock::now();
  }
  if (std::exchange(lane.down, false)) lane.connection->resume();
  lane.losses_seen = losses;
  if (prepared_.is_used()) prepared_.roll_back_abandoned(*lane.connection);
  return !lane.connection->is_broken();
}

Attempt Driver::attempt(Client& client, Lane& lane) {
  Attempt step = lane.executor->run(client.id);
  const bool may_be_open = step.outcome != Outcome::committed && step.outcome != Outcome::paused;
  if (may_be_open && !lane.connection->roll_back() && step.outcome != Outcome::in_doubt)
    step.outcome = Outcome::lost;
  // Once the run is aborted nobody sleeps: the client goes on to a statement, which is refused.
  if (step.outcome == Outcome::paused && control_.aborted()) step.pause = {};
  return step;
}

/// A transaction that is left prepared has neither committed nor rolled back.
Outcome Driver::leave_prepared(const Client& client, Lane& lane, Outcome outcome) {
  const bool failed = outcome != Outcome::committed;
  if (!prepared_.release(client.id, failed)) return outcome;
  if (!failed) return Outcome::prepared;
  if (!lane.down && !load_.limits.leaves_prepared) prepared_.roll_back_abandoned(*lane.connection);
  return outcome;
}

void Driver::give_up_if_broken(Lane& lane, TimePoint now) {
  if (lane.down || !lane.connection->is_broken()) return;
  lane.down = true;
  reconnector_.take(*lane.connection, now);
}

/// Counts the retry, or returns nothing if the transaction has to give up.
std::optional<Duration> Driver::wait_before_retry(Client& client, Lane& lane, TimePoint now) const {
  const plan::Limits& limits = load_.limits;
  if (++client.conflicts == limits.max_tries) return std::nullopt;
  if (is_cut_off(now)) return std::nullopt;
  Duration wait{};
  if (const plan::Backoff& backoff = load_.backoff; backoff.high > Duration::zero()) {
    Duration ceiling = backoff.low;
    for (std::int64_t i = 0; i < client.conflicts && ceiling < backoff.high; ++i) ceiling *= 2;
    const Duration spread = std::min(ceiling, backoff.high) - backoff.low;
    wait = backoff.low + Duration(lane.jitter.up_to(spread.count()));
  }
  if (limits.deadline && now + wait > client.due + *limits.deadline) return std::nullopt;
  lane.recorder->count_retry(client.kind, lane.connection->error(), now);
  return control_.aborted() ? Duration::zero() : wait;
}

/// Records the cause of a failure, and returns the counter for the outcome.
std::int64_t Counters::*Driver::settle(const Client& client, Attempt::Outcome outcome, Lane& lane,
                                       TimePoint now) {
  if (outcome == Outcome::committed) return &Counters::committed;
  if (outcome == Outcome::rolled_back) return &Counters::rolled_back;
  if (outcome == Outcome::prepared) {
    lane.recorder->note("Transactions that the script leaves prepared count as unknown.");
    return &Counters::unknown;
  }
  // A lane is down here only once the run is aborted, and its connection is then not read.
  const ServerError& error = lane.connection->error();
  const bool broken = lane.down || !lane.connection->is_open();
  if (outcome == Outcome::in_doubt) {
    // An outage is its own account of a commit in doubt.
    if (!broken) {
      lane.recorder->note(fmt::format(
          "The server could not tell whether some commits took effect (SQLSTATE {}). They count "
          "as unknown, and were not retried.",
          error.sqlstate));
    }
    return &Counters::unknown;
  }
  if (outcome == Outcome::conflict && is_cut_off(now)) {
    lane.recorder->note(
        "Transactions that met a conflict after the end of the run were not retried.");
  } else if (control_.aborted() && (broken || error.sqlstate == sqlstate::query_canceled)) {
    lane.recorder->incidents().cancelled += lane.recorder->weight();
  } else {
    lane.recorder->count_error(error, broken ? nullptr : &workload_.statements()[error.statement],
                               now);
    // A conflict that could not be retried is a cost of the level too.
    const bool is_conflict = sqlstate::is_conflict(error.sqlstate);
    if (!broken && !is_conflict) lane.recorder->count_unexpected(client.kind, now);
  }
  return &Counters::failed;
}

bool Driver::schedule_next(Client& client, TimePoint free) {
  const plan::Limits& limits = load_.limits;
  const bool is_counted = !limits.duration && (!arrivals_ || limits.counts_each_client);
  if (is_counted && client.ended == limits.transactions) return false;
  if (arrivals_) {
    client.awaits_arrival = true;
    client.ready = free;
  } else {
    client.ready = client.due = free + workload_.idle_time(client.id);
  }
  return client.ready < control_.window.end();
}

void Driver::count_untaken_arrivals(Recorder& recorder) {
  if (!arrivals_) return;
  arrivals_->take_rest([&](Duration due, std::int64_t count) {
    recorder.incidents().backlog += count;
    recorder.count_unstarted(control_.window.end() - (control_.window.launch + due), count);
  });
}

}  // namespace pgconc::engine
