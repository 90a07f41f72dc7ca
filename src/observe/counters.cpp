#include "counters.hpp"

#include <fmt/core.h>

namespace pgconc::observe {
namespace {

using Count = std::optional<std::int64_t>;

/// The collector's period, and a little more for a message to reach it.
constexpr Duration collector_delay = std::chrono::milliseconds(550);

Count count_at(const db::Record& row, std::size_t column) {
  return to_integer(row.text(column));
}

/// A counter that fell has been reset meanwhile.
Count growth(const Count& before, const Count& after) {
  return before && after && *after >= *before ? Count(*after - *before) : std::nullopt;
}

db::Records query_or_note(db::Session& session, const std::string& sql, std::string_view subject,
                          Strings& notes) {
  try {
    return session.records(sql);
  } catch (const db::SqlError& error) {
    add_once(notes, fmt::format("{} are not counted: {}.", subject, error.what()));
    return {};
  }
}

/// `sql` gives one number, or NULL for the reason in `if_null`.
Count read_count(db::Session& session, const std::string& sql, std::string_view subject,
                 std::string_view if_null, Strings& notes) {
  const db::Records rows = query_or_note(session, sql, subject, notes);
  if (rows.empty()) return std::nullopt;
  if (!rows[0].has(0)) add_once(notes, fmt::format("{} are not counted: {}.", subject, if_null));
  return count_at(rows[0], 0);
}

std::string checkpoints_sql(const db::Session& session) {
  return session.server_version() >= 170000
             ? "SELECT num_timed + num_requested FROM pg_stat_checkpointer"
             : "SELECT checkpoints_timed + checkpoints_req FROM pg_stat_bgwriter";
}

Count count_flushes(db::Session& session, Strings& notes) {
  // 14 has the counter, but no way to keep the set-up's own flushes out of it.
  if (has_late_statistics(session)) {
    add_once<std::string>(notes, "WAL flushes are not counted: that needs PostgreSQL 15 or later.");
    return std::nullopt;
  }
  const char* const count =
      session.server_version() >= 180000
          ? "SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal' AND context = 'normal'"
          : "SELECT wal_sync FROM pg_stat_wal";
  return read_count(
      session,
      fmt::format("SELECT CASE WHEN current_setting('wal_sync_method') !~ '^open' THEN ({}) END",
                  count),
      "WAL flushes", "the server keeps no count under its wal_sync_method", notes);
}

/// Where a session cannot be made to report, its unreported counts are added instead.
std::string tables_sql(const db::Session& session) {
  const char* const columns =
      "relid, seq_scan, idx_scan, n_tup_ins + n_tup_upd + n_tup_del AS rows";
  if (!has_late_statistics(session)) {
    return fmt::format("SELECT {} FROM pg_stat_user_tables", columns);
  }
  return fmt::format(
      "SELECT relid, sum(seq_scan), sum(idx_scan), sum(rows) FROM (SELECT {0} FROM "
      "pg_stat_user_tables UNION ALL SELECT {0} FROM pg_stat_xact_user_tables) AS t GROUP BY 1",
      columns);
}

/// Whether `name` is in `text` as a whole word. Both are in lower case.
bool names(const std::string& text, const std::string& name) {
  const auto is_word_at = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (!is_word_at(at - 1) && !is_word_at(at + name.size())) return true;
  }
  return false;
}

}  // namespace

bool has_late_statistics(const db::Session& session) {
  return session.server_version() < 150000;
}

Count count_checkpoints(db::Session& session) {
  Strings said_by_the_snapshots;
  return read_count(session, checkpoints_sql(session), "", "", said_by_the_snapshots);
}

results::ServerCounters read_server_counters(db::Session& session, bool statistics,
                                             Strings& notes) {
  results::ServerCounters counters;
  counters.wal_bytes = read_count(
      session,
      "SELECT CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() - '0/0' END",
      "WAL bytes", "the server is a standby", notes);
  counters.wal_flushes = count_flushes(session, notes);
  if (!statistics) return counters;
  counters.checkpoints =
      read_count(session, checkpoints_sql(session), "Checkpoints", "the server gave none", notes);
  counters.deadlocks = read_count(session,
                                  "SELECT CASE WHEN current_setting('track_counts')::bool THEN "
                                  "deadlocks END FROM pg_stat_database WHERE datname = "
                                  "current_database()",
                                  "Scans and the server's deadlocks", "track_counts is off", notes);
  return counters;
}

Snapshot take_snapshot(db::Session& session, const Stop& stop, Strings& notes) {
  if (has_late_statistics(session)) {
    stop.sleep_for(collector_delay);
  } else if (query_or_note(session, "SELECT pg_stat_force_next_flush()", "Scans and WAL", notes)
                 .empty()) {
    return {};
  }
  // Tables come first: at the end of any statement the session may report to the collector.
  const db::Records rows = query_or_note(session, tables_sql(session), "Scans", notes);
  Snapshot snapshot{read_server_counters(session, true, notes), {}};
  if (!snapshot.server.deadlocks) return snapshot;
  for (const db::Record& row : rows)
    snapshot.tables[row.integer(0)] = {"", count_at(row, 1), count_at(row, 2), count_at(row, 3)};
  return snapshot;
}

results::ServerCounters growth(const results::ServerCounters& before,
                               const results::ServerCounters& after) {
  return {growth(before.deadlocks, after.deadlocks), growth(before.wal_bytes, after.wal_bytes),
          growth(before.wal_flushes, after.wal_flushes),
          growth(before.checkpoints, after.checkpoints)};
}

std::vector<results::TableActivity> table_activity(db::Session& session, const Snapshot& before,
                                                   const Snapshot& after, const Locks& locks,
                                                   const std::string& sql) {
  Locks all = locks;
  for (const auto& [number, now] : after.tables) {
    const auto then = before.tables.find(number);
    if (then == before.tables.end()) continue;
    results::TableActivity& table = all[number];
    table.seq_scans = growth(then->second.seq_scans, now.seq_scans);
    table.index_scans = growth(then->second.index_scans, now.index_scans);
    table.rows_written = growth(then->second.rows_written, now.rows_written);
  }
  Strings active;
  for (const auto& [number, table] : all) {
    if (table.seq_scans > 0 || table.index_scans > 0 || table.rows_written > 0 ||
        table.lock_waits > 0 || table.predicate_locked > 0) {
      active.push_back(std::to_string(number));
    }
  }
  // The schema is named only where two tables would otherwise be taken for one.
  const db::Records rows = session.records(fmt::format(
      "SELECT oid, relname, CASE WHEN count(*) OVER (PARTITION BY relname) > 1 THEN "
      "relnamespace::regnamespace || '.' ELSE '' END || quote_ident(relname) FROM pg_class "
      "WHERE oid = ANY('{{{}}}') AND relkind IN ('r', 'p', 'm') ORDER BY 3",
      join(active, ",")));
  const std::string text = to_lower(sql);
  std::vector<results::TableActivity> tables;
  for (const db::Record& row : rows) {
    const std::int64_t number = row.integer(0);
    if (locks.count(number) == 0 && !names(text, to_lower(row.text(1)))) continue;
    tables.emplace_back(all[number]).name = row.text(2);
  }
  return tables;
}

}  // namespace pgconc::observe
