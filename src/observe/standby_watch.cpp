#include "pgconc/observe/standby_watch.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"

namespace pgconc::observe {
namespace {

constexpr Duration interval = std::chrono::milliseconds(100);
constexpr std::size_t most_points = 240;

enum Column { pid, name, is_synchronous, replayed, first_bytes, first_time = first_bytes + 3 };

/// A standby replays the WAL, which backups and archivers do not, and is connected to no database,
/// which logical consumers are. Any of those counts too while commits wait for it. Without
/// privileges all but the process and the name are NULL, and the name has to decide.
constexpr const char* senders_sql = R"sql(
    SELECT pid, application_name, sync_state IN ('sync', 'quorum'), replay_lsn - '0/0',
           here - write_lsn, here - flush_lsn, here - replay_lsn,
           extract(epoch FROM write_lag), extract(epoch FROM flush_lag),
           extract(epoch FROM replay_lag)
    FROM pg_stat_replication,
         (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
                      ELSE pg_current_wal_lsn() END AS here) AS server,
         lower(current_setting('synchronous_standby_names')) AS names
    WHERE application_name <> 'pg_basebackup' AND coalesce(state, 'streaming') = 'streaming'
      AND (coalesce(sync_state IN ('sync', 'quorum'),
                    ARRAY['*', lower(application_name)]
                      && array_remove(regexp_split_to_array(names, '[[:space:],()"]+'), ''))
           OR pid IN (SELECT pid FROM pg_stat_activity WHERE datid IS NULL)
              AND CASE WHEN state IS NULL THEN application_name <> 'pg_receivewal'
                       ELSE replay_lsn IS NOT NULL END))sql";

/// The names may begin with how many of them a commit waits for, as in "FIRST 2 (a, b, c)". A
/// sender whose state is hidden may be one of those.
constexpr const char* shortage_sql = R"sql(
    SELECT names <> '' AND NOT pg_is_in_recovery()
           AND (SELECT count(*) FROM pg_stat_replication WHERE sync_state IS DISTINCT FROM 'async')
               < coalesce(substring(names FROM '^[[:alpha:][:space:]]*([0-9]+)[[:space:]]*[(]')::int, 1)
    FROM current_setting('synchronous_standby_names') AS names)sql";

constexpr const char* waiting_commits = R"( FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND application_name LIKE 'pgconc%' AND usename = session_user)";

results::Lag lag_of(const db::Record& row) {
  const auto bytes = [&](std::size_t step) -> std::optional<std::int64_t> {
    if (!row.has(first_bytes + step)) return std::nullopt;
    // The standby's position is read a moment after the server's.
    return std::max<std::int64_t>(row.integer(first_bytes + step), 0);
  };
  const auto time = [&](std::size_t step) -> std::optional<double> {
    // The server has no timing for a standby that has long been caught up.
    if (bytes(step) == 0 && !row.has(first_time + step)) return 0;
    const std::optional<double> seconds = to_number(row.text(first_time + step));
    return seconds ? std::optional(*seconds * 1000) : std::nullopt;
  };
  return {bytes(0), bytes(1), bytes(2), time(0), time(1), time(2)};
}

/// The later point stands for both, with the greater lags.
void absorb(results::LagPoint& earlier, const results::LagPoint& later) {
  earlier.raise_to(later);
  earlier.at_ms = later.at_ms;
  earlier.replayed_bytes = later.replayed_bytes;
}

}  // namespace

Strings standby_names(db::Session& session) {
  const db::Records rows = db::records_if_supported(session, senders_sql);
  Strings names;
  for (const db::Record& row : rows) names.push_back(row.text(name));
  return names;
}

bool lacks_synchronous_standbys(db::Session& session) {
  const std::optional<db::Rows> rows = db::query_if_supported(session, shortage_sql);
  return rows && rows->is_true();
}

StandbyWatch::StandbyWatch(const db::Target& target, std::function<void()> on_loss)
    : session_(target), on_loss_(std::move(on_loss)) {
  const db::Records rows = session_.records(senders_sql);
  for (const db::Record& row : rows) {
    names_[row.integer(pid)] = row.text(name);
    replication_.synchronous += row.is_true(is_synchronous) ? 1 : 0;
    is_hidden_ = is_hidden_ || !row.has(is_synchronous);
  }
  replication_.standbys = static_cast<std::int64_t>(names_.size());
  ticker_.emplace(interval, [this] {
    reconnect();
    poll();
  });
}

void StandbyWatch::launch(const Period& period) {
  const MutexLock lock(mutex_);
  period_ = period;
}

void StandbyWatch::halt() {
  // A short run may have had no poll.
  poll();
  const MutexLock lock(mutex_);
  period_.reset();
}

void StandbyWatch::poll() {
  const MutexLock lock(mutex_);
  try {
    const db::Records rows = session_.records(senders_sql);
    if (!loss_) {
      loss_ = shortage_deadline_ ? lasting_shortage() : missing_standby(rows);
      if (loss_ && on_loss_) on_loss_();
    }
    if (loss_ && on_loss_)
      session_.query(std::string("SELECT pg_cancel_backend(pid)") + waiting_commits);
    const TimePoint now = Clock::now();
    if (period_ && now >= period_->start && now <= period_->end) record(rows, now);
  } catch (const db::ConnectionError&) {
    is_disconnected_ = true;
  } catch (const RunError&) {
    // The run's own connections will tell what became of the server.
  }
}

void StandbyWatch::reconnect() {
  const MutexLock lock(mutex_);
  if (!is_disconnected_ || !on_loss_) return;
  try {
    session_.reconnect(session_.target());
    is_disconnected_ = false;
    shortage_deadline_ = Clock::now() + pq::reconnection_bound(session_.target().keywords());
  } catch (const RunError&) {
    // It is tried again before the next poll.
  }
}

std::optional<std::string> StandbyWatch::missing_standby(const db::Records& senders) const {
  std::map<std::int64_t, std::string> gone = names_;
  for (const db::Record& row : senders) gone.erase(row.integer(pid));
  if (gone.empty()) return std::nullopt;
  return fmt::format("the standby '{}' died or stopped streaming", gone.begin()->second);
}

/// Standbys need a while to find a primary that is new, or has restarted.
std::optional<std::string> StandbyWatch::lasting_shortage() {
  if (Clock::now() < shortage_deadline_ || !lacks_synchronous_standbys(session_) ||
      session_.query(std::string("SELECT pid") + waiting_commits).rows.empty()) {
    return std::nullopt;
  }
  return fmt::format(
      "{} has fewer standbys streaming than its synchronous_standby_names asks for, so commits "
      "would wait for ever",
      session_.name());
}

void StandbyWatch::record(const db::Records& rows, TimePoint now) {
  results::LagPoint point;
  std::optional<std::int64_t> least_replayed;
  for (const db::Record& row : rows) {
    point.raise_to(lag_of(row));
    if (!row.has(replayed)) continue;
    least_replayed = std::min(row.integer(replayed), least_replayed.value_or(INT64_MAX));
  }
  if (!least_replayed) return;
  if (!first_replayed_) first_replayed_ = least_replayed;
  point.replayed_bytes = *least_replayed - *first_replayed_;
  point.at_ms = to_milliseconds(now - period_.value().start);
  replication_.peak.raise_to(point);
  if (polls_++ % polls_in_point_ != 0) return absorb(points_.back(), point);
  if (points_.size() == most_points) {
    for (std::size_t i = 0; i < most_points / 2; ++i) {
      absorb(points_[i] = points_[2 * i], points_[2 * i + 1]);
    }
    points_.resize(most_points / 2);
    polls_in_point_ *= 2;
  }
  points_.push_back(point);
}

void StandbyWatch::finish(results::Observation& observation, results::Timeline& timeline,
                          Strings& notes) {
  const MutexLock lock(mutex_);
  observation.replication = replication_;
  timeline.lag = points_;
  if (is_hidden_) {
    add_once<std::string>(notes,
                          "The standbys' lag, and whether they are synchronous, are hidden from "
                          "this role. Membership of pg_read_all_stats would show them.");
  }
}

std::optional<std::string> StandbyWatch::loss() {
  poll();
  const MutexLock lock(mutex_);
  return loss_;
}

}  // namespace pgconc::observe
