#include "pgconc/observe/observe.hpp"

#include <fmt/core.h>

#include "counters.hpp"
#include "pgconc/observe/standby_watch.hpp"
#include "scenes.hpp"

namespace pgconc::observe {
namespace {

void name_tables(db::Session& session, const Snapshot& before, const Snapshot& after,
                 const Locks& locks, const std::string& sql, results::Observation& observation,
                 Strings& notes) {
  try {
    observation.tables = table_activity(session, before, after, locks, sql);
  } catch (const db::SqlError& error) {
    add_once(notes, fmt::format("Tables are left out: {}.", error.what()));
  }
}

/// The server reports no wait while it sleeps for commit_delay, so that would pass for CPU. One
/// backend sleeps before each flush.
void name_commit_delay(results::Run& run, Duration delay, Strings& notes) {
  results::Observation& observed = run.observed;
  const auto is_cpu = [](const results::Wait& wait) { return wait.type == results::no_wait; };
  auto* const cpu = first_where(observed.waits, is_cpu);
  const results::Counters all = run.overall();
  if (delay == Duration::zero() || cpu == nullptr || all.committed == 0) return;
  const double flushes =
      static_cast<double>(observed.server.wal_flushes.value_or(all.committed) * run.committed) /
      static_cast<double>(all.committed);
  const double asleep = std::min(flushes * to_milliseconds(delay) / run.elapsed_ms, 1.0);
  const double share = std::min(
      asleep * static_cast<double>(observed.sampling.polls) / static_cast<double>(cpu->samples),
      1.0);
  const auto part_of = [&](std::int64_t samples) {
    return static_cast<std::int64_t>(share * static_cast<double>(samples));
  };
  const results::Wait sleep{"Timeout", "CommitDelay", part_of(cpu->samples)};
  if (sleep.samples == 0) return;
  cpu->samples -= sleep.samples;
  results::merge_waits(observed.waits, {sleep});
  for (results::WaitInterval& interval : run.timeline.waits) {
    std::int64_t& samples = interval.samples[std::string(results::no_wait)];
    samples -= interval.samples[sleep.name()] = part_of(samples);
  }
  add_once<std::string>(
      notes,
      "The server reports no wait for commit_delay, so its share is worked out from the flushes.");
}

}  // namespace

Observer::Observer(db::Session& session, db::Target target, std::optional<Duration> interval,
                   const Stop& stop, Strings& notes)
    : session_(session),
      target_(std::move(target)),
      interval_(interval),
      stop_(stop),
      notes_(notes) {
  target_.set("application_name", "pgconc sampler");
}

Observer::~Observer() = default;

void Observer::prepare(ObservedRun subject) {
  sampler_.reset();
  subject_ = std::move(subject);
  if (interval_ != Duration::zero()) start_sampler();
  if (has_late_statistics(session_) && !subject_.worth_waiting_for) {
    add_once<std::string>(notes_,
                          "Before PostgreSQL 15 statistics arrive late, so scans, deadlocks and "
                          "checkpoints are counted only in timed runs and at serializable.");
    before_ = std::make_unique<Snapshot>(Snapshot{read_server_counters(session_, false, notes_)});
  } else {
    before_ = std::make_unique<Snapshot>(take_snapshot(session_, stop_, notes_));
  }
}

void Observer::start_sampler() {
  if (target_.pooling() == pq::Pooling::transaction) {
    add_once<std::string>(
        notes_,
        "Waits are not sampled through a pooler in transaction mode, where a poll "
        "would queue behind the load. Add --admin-dsn to sample them.");
    return;
  }
  const pq::Server server = session_.server();
  target_.stay_with(server);
  // The second try is for a connection that broke since the last run, or that the session has left.
  for (int tries = connection_ ? 2 : 1; tries > 0 && !sampler_; --tries) {
    try {
      if (!connection_) connection_.emplace(target_, &stop_);
      if (!connection_->server().is_same_as(server))
        throw RunError("the sampler's connection reached another server");
      sampler_ = std::make_unique<Sampler>(*connection_, subject_, interval_);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      connection_.reset();
      if (tries == 1) add_once(notes_, fmt::format("Waits are not sampled: {}.", error.what()));
    }
  }
  // A full pool would make every run wait for the same refusal.
  if (!sampler_ && target_.pooling() != pq::Pooling::none) interval_ = Duration::zero();
}

void Observer::launch(const Period& period) {
  if (sampler_) sampler_->launch(period);
}

void Observer::halt() {
  if (sampler_) sampler_->halt();
}

void Observer::finish(results::Run& run, bool backends_exited) {
  Locks locks;
  if (sampler_ && sampler_->failure()) {
    // The samples of a part of the run would pass for those of all of it.
    add_once(notes_, fmt::format("A run has no waits, since the sampler failed: {}.",
                                 sampler_->failure().value_or("")));
  } else if (sampler_) {
    sampler_->finish(from_seconds(run.elapsed_ms / 1000), run.observed, run.timeline, notes_);
    locks = sampler_->locks();
  }
  if (!backends_exited) {
    add_once<std::string>(
        notes_,
        "Scans, deadlocks and flushes are not counted where backends outlived their connections. "
        "That happens behind a pooler, or if the server does not list its backends.");
  }
  const bool is_exact =
      backends_exited && (subject_.worth_waiting_for || !has_late_statistics(session_));
  Snapshot after;
  if (is_exact) {
    after = take_snapshot(session_, stop_, notes_);
  } else {
    after.server.wal_bytes = read_server_counters(session_, false, notes_).wal_bytes;
  }
  run.observed.server = growth(before_->server, after.server);
  name_commit_delay(run, subject_.commit_delay, notes_);
  name_tables(session_, *before_, after, locks, subject_.sql, run.observed, notes_);
}

void watch(db::Session& session, const db::Target& target, const WatchOptions& options,
           const Stop& stop, results::Results& results) {
  if (session.pooling() == pq::Pooling::transaction) {
    results.notes.emplace_back(
        "Polls went through a pooler in transaction mode, so they miss the times when its pool was "
        "full. Add --admin-dsn with a direct connection.");
  }
  // The sampler's thread uses these two, so they must outlast it.
  std::optional<Scenes> scenes;
  std::shared_ptr<const results::Scene> latest;
  Sampler sampler(session, {}, options.interval);
  try {
    if (options.show) latest = scenes.emplace(session).look();
  } catch (const db::SqlError& error) {
    scenes.reset();
    results.notes.push_back(fmt::format("There was no live view: {}.", error.what()));
  }
  const results::ServerCounters before = read_server_counters(session, true, results.notes);
  std::optional<StandbyWatch> standbys;
  if (!standby_names(session).empty()) standbys.emplace(target, nullptr);
  Period period{Clock::now(), TimePoint::max(), std::chrono::milliseconds(100)};
  if (options.duration) period.end = period.start + *options.duration;
  sampler.launch(period, [&] {
    if (const auto scene = scenes ? scenes->look() : nullptr) std::atomic_store(&latest, scene);
  });
  if (standbys) standbys->launch(period);
  do {
    if (const auto scene = std::atomic_load(&latest)) options.show(*scene);
  } while (!sampler.await_end(std::chrono::milliseconds(100)) && !stop.requested());
  sampler.halt();
  const TimePoint end = std::min(Clock::now(), period.end);

  results::Watch& seen = results.watch.emplace();
  seen.elapsed_ms = to_milliseconds(end - period.start);
  sampler.finish(end - period.start, seen.observed, seen.timeline, results.notes);
  if (standbys) {
    standbys->finish(seen.observed, seen.timeline, results.notes);
    if (const auto loss = standbys->loss()) results.notes.push_back("Meanwhile " + *loss + ".");
  }
  try {
    if (const auto& failure = sampler.failure()) throw RunError(*failure);
    seen.observed.server = growth(before, read_server_counters(session, true, results.notes));
    name_tables(session, {}, {}, sampler.locks(), "", seen.observed, results.notes);
    // Without a duration, a stop is the only way to finish.
    results.complete = !options.duration || end == period.end;
  } catch (const RunError& error) {
    results.notes.push_back(fmt::format("Watching ended early: {}.", error.what()));
  }
}

}  // namespace pgconc::observe
