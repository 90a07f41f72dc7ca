#include "sampler.hpp"

#include <fmt/core.h>

#include <ctime>

#include "counters.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/db/server.hpp"

namespace pgconc::observe {
namespace {

using namespace std::chrono_literals;

/// Twenty polls of a 100 ms burst.
constexpr Duration briskest = 5ms;
constexpr Duration steady = 50ms;
constexpr std::int64_t polls_for_each_lock_poll = 5;
constexpr std::int64_t lock_polls_for_each_snapshot_poll = 3;

/// A poll's cost grows with the number of backends, and so the interval does.
Duration default_interval(const Period& period, std::int64_t backends) {
  Duration interval = period.step == Duration::zero() ? briskest : steady;
  if (period.end != TimePoint::max()) {
    const Duration length = period.end - period.start;
    interval = std::max(std::clamp<Duration>(length / 20, briskest, steady),
                        std::min<Duration>(length / 1000, 1s));
  }
  return interval * std::max<std::int64_t>(1, backends / 50);
}

}  // namespace

std::optional<results::Wait> wait_of(const db::Record& backend, std::size_t first) {
  const std::string state = backend.text(first);
  if (starts_with(state, "idle in transaction")) return results::Wait{"Client", "ClientRead", 1};
  if (state != "active" && state != "fastpath function call") return std::nullopt;
  const std::string cpu(results::no_wait);
  return results::Wait{backend.values[first + 1].value_or(cpu),
                       backend.values[first + 2].value_or(cpu), 1};
}

Sampler::Sampler(db::Session& session, const ObservedRun& subject, std::optional<Duration> interval)
    : session_(session), interval_(interval) {
  const std::vector<int>& backends = subject.backends;
  const std::string chosen =
      !subject.application.empty()
          ? "pid IN (SELECT pid FROM pg_stat_get_activity(NULL) WHERE application_name = " +
                db::quote(subject.application) + ")"
      : backends.empty() ? "pid <> pg_backend_pid()"
                         : fmt::format("pid = ANY({})", db::integer_array(backends));
  PreparedQuery::forget_all(session);
  // The function behind pg_stat_activity, whose joins would cost more to plan than this to run.
  // The type of another role's backend may be hidden, but only a client has a user and a database.
  activity_query_.emplace(
      session, "activity",
      fmt::format("SELECT state, wait_event_type, wait_event, backend_type "
                  "FROM pg_stat_get_activity(NULL) WHERE {}{}",
                  chosen,
                  backends.empty()
                      ? " AND datid IS NOT NULL AND usesysid IS NOT NULL"
                        " AND coalesce(backend_type, 'client backend') = 'client backend'"
                      : ""));
  // A relation's number means nothing in another database.
  const std::string database =
      session.query("SELECT oid FROM pg_database WHERE datname = current_database()").text();
  locks_query_.emplace(
      session, "locks",
      fmt::format("SELECT pid, relation, granted, locktype, mode FROM pg_locks "
                  "WHERE {} AND (database = {} AND (locktype = 'relation' OR mode <> 'SIReadLock') "
                  "OR locktype = 'transactionid' AND NOT granted)",
                  chosen, database));
  try {
    blockers_.emplace(session, subject, chosen);
  } catch (const db::SqlError&) {
    // A server that only speaks the protocol may lack the functions.
  }
  poll_activity();
  thread_ = std::thread([this, launch = launch_.get_future()] {
    launch.wait();
    run();
  });
}

void Sampler::launch(const Period& period, std::function<void()> after_poll) {
  after_poll_ = std::move(after_poll);
  period_ = period;
  launched_ = true;
  launch_.set_value();
}

void Sampler::halt() {
  halt_.request();
  if (!launched_) launch({});
  if (thread_.joinable()) thread_.join();
}

void Sampler::finish(Duration length, results::Observation& observation,
                     results::Timeline& timeline, Strings& notes) {
  totals_.finish(length, observation, timeline);
  observation.sampling.lock_polls = lock_polls_;
  observation.sampling.lock_samples = lock_samples_;
  if (blockers_) blockers_->finish(observation);
  observation.sampling.cpu_us = to_milliseconds(cpu_) * 1000;
  observation.sampling.machine_ticks = ticks_after_.all - ticks_before_.all;
  observation.sampling.machine_idle_ticks = ticks_after_.idle - ticks_before_.idle;
  timeline.checkpoints_ms = checkpoints_ms_;
  if (met_hidden_) {
    add_once<std::string>(notes,
                          "The waits of other roles' backends are hidden from this role, and are "
                          "left out. Membership of pg_read_all_stats would show them.");
  }
  if (met_untracked_) {
    add_once<std::string>(notes,
                          "Waits are left out for backends that have track_activities off, since "
                          "an idle one cannot be told from a busy one.");
  }
}

void Sampler::run() {
  try {
    if (halt_.sleep_until(period_.start)) {
      ticks_before_ = machine_ticks();
      poll_until_halted();
      ticks_after_ = machine_ticks();
    }
  } catch (const Interrupted&) {
    // Whoever launched the sampler has heard of the stop too.
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  cpu_ = read_clock(CLOCK_THREAD_CPUTIME_ID);
  ended_.request();
}

void Sampler::poll_until_halted() {
  Duration interval = interval_.value_or(default_interval(period_, backends_));
  const bool has_timeline = period_.step > Duration::zero();
  // The length of a run by count is not known, so polls start briskly and slow down.
  const Duration slowest = interval_ || has_timeline ? interval : 16 * interval;
  if (has_timeline) {
    // Whole steps of the throughput's series, with a few polls in each.
    totals_ = PollTotals(period_.step * ((4 * interval + period_.step - 1ns) / period_.step));
    poll_checkpoints({});
  }
  Random random(period_.start.time_since_epoch().count());
  TimePoint slot = period_.start;
  for (std::int64_t polls = 0;; ++polls) {
    // At a random moment of each slot, so as not to fall into step with a periodic load.
    const TimePoint due = slot + Duration(random.up_to(interval.count()));
    if (!halt_.sleep_until(std::min(due, period_.end)) || Clock::now() >= period_.end) return;
    Poll poll = poll_activity();
    // The server looked at some time before it answered, which may have been too late.
    const TimePoint now = Clock::now();
    if (now >= period_.end) return;
    poll.offset = now - period_.start;
    totals_.add(poll);
    if (polls % polls_for_each_lock_poll == 1) {
      poll_locks(poll.waits);
      if (has_timeline) poll_checkpoints(now - period_.start);
    }
    if (after_poll_) after_poll_();
    slot = std::max(slot + interval, Clock::now());
    if (interval < slowest && totals_.recent() == PollTotals::most_recent) {
      totals_.thin();
      interval *= 2;
    }
  }
}

Poll Sampler::poll_activity() {
  const db::Records rows = activity_query_->run();
  backends_ = static_cast<std::int64_t>(rows.size());
  Poll poll;
  results::Waits seen;
  for (const db::Record& row : rows) {
    if (const std::optional<results::Wait> wait = wait_of(row, 0)) seen.push_back(*wait);
    if (starts_with(row.text(), "idle in transaction")) ++poll.idle_in_transaction;
    met_untracked_ = met_untracked_ || row.text() == "disabled";
    met_hidden_ = met_hidden_ || !row.has(3);
  }
  results::merge_waits(poll.waits, seen);
  return poll;
}

void Sampler::poll_locks(const results::Waits& waits) {
  enum Column { pid, relation, granted, type, mode };
  struct Backend {
    bool waits = false;
    std::optional<std::int64_t> awaited;
    std::set<std::int64_t> written;  ///< tables whose rows it changes or locks
  };
  const db::Records rows = locks_query_->run();
  ++lock_polls_;
  meet_relations(rows, relation);
  std::map<std::int64_t, Backend> backends;
  std::set<std::int64_t> locked_whole;
  for (const db::Record& row : rows) {
    Backend& backend = backends[row.integer(pid)];
    backend.waits = backend.waits || !row.is_true(granted);
    const std::int64_t table = row.integer(relation);
    if (locks_.count(table) == 0) continue;
    if (row.text(mode) == "SIReadLock") locked_whole.insert(table);
    if (starts_with(row.text(mode), "Row")) backend.written.insert(table);
    if (!row.is_true(granted) || row.text(type) == "tuple") backend.awaited = table;
  }
  for (const std::int64_t table : locked_whole) ++locks_[table].predicate_locked;
  std::map<std::int64_t, Strings> tables;
  for (const auto& [number, backend] : backends) {
    if (!backend.waits) continue;
    // A wait for a row is one for a transaction, which names no table. Often a tuple lock does.
    if (backend.awaited) {
      ++locks_[*backend.awaited].lock_waits;
    } else if (backend.written.size() == 1) {
      ++locks_[*backend.written.begin()].lock_waits;
    }
    for (const std::int64_t table : backend.awaited ? std::set{*backend.awaited} : backend.written)
      tables[number].push_back(table_names_[table]);
  }
  std::int64_t waiting = 0;
  for (const results::Wait& wait : waits) {
    lock_samples_ += wait.samples;
    waiting += wait.type == "Lock" ? wait.samples : 0;
  }
  try {
    if (blockers_ && waiting > 0) blockers_->poll(waiting, tables);
    if (blockers_ && lock_polls_ % lock_polls_for_each_snapshot_poll == 2)
      blockers_->poll_snapshots();
  } catch (const db::SqlError&) {
    // A server that only speaks the protocol may lack the functions.
    blockers_.reset();
  }
}

/// Tells tables from indexes, once for each, since a join would make every poll dearer.
void Sampler::meet_relations(const db::Records& rows, std::size_t column) {
  Strings unknown;
  for (const db::Record& row : rows) {
    const std::int64_t number = row.integer(column);
    if (relations_.insert(number).second) unknown.push_back(std::to_string(number));
  }
  if (unknown.empty()) return;
  const db::Records tables = session_.records(fmt::format(
      "SELECT oid, relname FROM pg_class WHERE oid = ANY('{{{}}}') AND relkind IN ('r', 'p', 'm')",
      join(unknown, ",")));
  for (const db::Record& table : tables) {
    locks_[table.integer()] = {};
    table_names_[table.integer()] = table.text(1);
  }
}

void Sampler::poll_checkpoints(Duration offset) {
  if (offset > Duration::zero() && !checkpoints_) return;
  const std::optional<std::int64_t> count = count_checkpoints(session_);
  if (checkpoints_ && count > checkpoints_) checkpoints_ms_.push_back(to_milliseconds(offset));
  checkpoints_ = count;
}

}  // namespace pgconc::observe
