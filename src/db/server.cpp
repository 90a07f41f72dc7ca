#include "pgconc/db/server.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "pgconc/db/abilities.hpp"

namespace pgconc::db {

ServerFacts read_server_facts(Session& session) {
  ServerFacts facts;
  // Other products give the version of PostgreSQL that they resemble as their server_version.
  const std::string product = session.query("SELECT version()").text();
  facts.version = starts_with(product, "PostgreSQL ")
                      ? split(session.query("SHOW server_version").text(), ' ')[0]
                      : one_line(split(product, '(')[0], 60);
  if (const auto fsync = query_if_supported(session, "SELECT current_setting('fsync')")) {
    facts.fsync = fsync->text() == "on";
  }
  // The last three are in no configuration file: they follow from initdb, or from being a standby.
  // Connection strings and shell commands may hold passwords, and so may extensions' settings.
  const std::optional<Rows> listed = query_if_supported(session, R"(
      SELECT name, CASE WHEN vartype = 'string'
                         AND name ~* 'conninfo|command|pass|secret|token|key|\.'
                        THEN '(not shown)' ELSE current_setting(name) END
      FROM pg_settings
      WHERE setting IS DISTINCT FROM boot_val
        AND name NOT IN ('application_name', 'client_encoding', 'unix_socket_directories')
        AND (source NOT IN ('default', 'override', 'session')
             OR name IN ('data_checksums', 'wal_segment_size', 'in_hot_standby')))");
  facts.lists_settings = listed.has_value();
  for (const Record& row : records_of(listed.value_or(Rows())))
    facts.settings[row.text()] = row.text(1);
  return facts;
}

void check_connection_slots(Session& session, std::int64_t wanted,
                            const std::optional<std::string>& role) {
  // Each row is a limit's name, its value, and how much of it is taken. Without privileges the
  // type of another role's backend is hidden, but only a client has both a user and a database.
  constexpr const char* sql = R"(
      WITH me AS (SELECT oid, rolsuper, rolconnlimit FROM pg_roles WHERE rolname = {}),
           clients AS (SELECT datname, usesysid FROM pg_stat_activity
                       WHERE datid IS NOT NULL AND usesysid IS NOT NULL
                         AND coalesce(backend_type, 'client backend') = 'client backend')
      SELECT 'the server''s max_connections', current_setting('max_connections')::int,
             (SELECT count(*) FROM clients) + CASE WHEN rolsuper THEN 0 ELSE
               (SELECT coalesce(sum(setting::int), 0) FROM pg_settings
                WHERE name IN ('superuser_reserved_connections', 'reserved_connections')) END
      FROM me
      UNION ALL
      SELECT 'the role''s CONNECTION LIMIT', rolconnlimit,
             (SELECT count(*) FROM clients WHERE usesysid = me.oid)
      FROM me WHERE NOT rolsuper AND rolconnlimit >= 0
      UNION ALL
      SELECT 'the database''s CONNECTION LIMIT', datconnlimit,
             (SELECT count(*) FROM clients WHERE datname = current_database())
      FROM me, pg_database
      WHERE NOT rolsuper AND datname = current_database() AND datconnlimit >= 0)";
  const Records limits =
      records_if_supported(session, fmt::format(sql, role ? quote(*role) : "session_user"));
  for (const Record& row : limits) {
    const std::int64_t limit = row.integer(1);
    const std::int64_t taken = row.integer(2);
    if (wanted <= limit - taken) continue;
    throw RunError(fmt::format(
        "the plan needs {}, but {} is {}, of which {} are in use or reserved. Raise it to {}, or "
        "let the clients share a pool with --connections {}",
        counted(wanted, "connection"), row.text(0), limit, taken, wanted + taken,
        std::max<std::int64_t>(limit - taken, 1)));
  }
}

bool are_in_one_database(Session& first, Session& second) {
  if (!has_advisory_locks(first) || !has_advisory_locks(second)) return false;
  const std::string lock =
      fmt::format("SELECT pg_try_advisory_xact_lock({})", std::random_device()());
  const Transaction holder(first);
  return first.query(lock).is_true() && !second.query(lock).is_true();
}

void stop_waiting_for_standbys(Session& session) {
  if (session.pooling() == pq::Pooling::transaction) return;
  query_if_supported(session, "SET synchronous_commit = local");
}

bool comes_true(Duration patience, const std::function<bool()>& ask) {
  for (const TimePoint deadline = Clock::now() + patience; !ask();) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

bool await_exit(Session& session, const std::vector<int>& pids, Duration patience) {
  const std::string sql = fmt::format(
      "SELECT count(*) FROM pg_stat_activity WHERE pid = ANY({}) AND pid <> pg_backend_pid()",
      integer_array(pids));
  Records left;
  const auto is_settled = [&] {
    left = records_if_supported(session, sql);
    return left.empty() || left[0].integer() == 0;
  };
  return comes_true(patience, is_settled) && !left.empty();
}

void close_and_await(std::optional<Session>& session, Session& witness) {
  if (!session) return;
  const pq::Backend backend = session->backend();
  session.reset();
  if (backend.is_own() && backend.server_start == witness.backend().server_start)
    await_exit(witness, {backend.pid}, std::chrono::seconds(1));
}

void end_backends(Session& session, const std::vector<pq::Backend>& backends) {
  if (backends.empty()) return;
  const std::string sql = pq::termination_sql(backends);
  try {
    comes_true(std::chrono::seconds(2), [&] { return session.query(sql).rows.empty(); });
  } catch (const SqlError&) {
    // Where the role may not end them, the server does once it finds their connections dead.
  }
}

std::string crash_mark(Session& session) {
  const std::optional<Rows> rows =
      query_if_supported(session, "SELECT extract(epoch FROM stats_reset) FROM pg_stat_bgwriter");
  return rows ? rows->text() : "";
}

std::string integer_array(const std::vector<int>& numbers) {
  return fmt::format("'{{{}}}'::int[]", fmt::join(numbers, ","));
}

}  // namespace pgconc::db
