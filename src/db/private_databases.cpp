#include "pgconc/db/private_databases.hpp"

#include <fmt/core.h>

#include <random>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::db {
namespace {

/// The mark: a comment would need a second statement, and a kill could come between the two.
constexpr std::int64_t marking_connection_limit = 2'147'480'015;
constexpr const char* database_comment =
    "A private database of pgconc. If no pgconc is running, pgconc drop removes it.";
constexpr const char* remedy = "or use the throwaway cluster: give --local in place of the server";

/// A DROP DATABASE that was cut short leaves a limit of -2, and the comment.
std::string marked_databases_sql() {
  return fmt::format(
      "SELECT datname FROM pg_catalog.pg_database "
      "WHERE datname ~ '^pgconc_[0-9a-f]{{15}}_(template|run[0-9]*)$' AND pg_has_role(datdba, "
      "'USAGE') "
      "AND (datconnlimit = {} OR datconnlimit = -2 AND shobj_description(oid, 'pg_database') = {})",
      marking_connection_limit, quote(database_comment));
}

/// An advisory lock belongs to one database, but pg_locks shows those of all.
std::string lock_holders_sql(std::uint64_t id) {
  return fmt::format(
      "SELECT pid FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND granted "
      "AND classid = {} AND objid = {} AND objsubid = 1",
      id >> 32U, id & 0xffff'ffffU);
}

/// An earlier backend of ours may still be creating a database. It has ended once the lock is free.
void take_databases_lock(Session& session, std::uint64_t id) {
  session.query("SET client_min_messages = error; SET lock_timeout = 0");
  // After kill -9 the backend then stops what it is doing, and gives up the lock.
  query_if_supported(session, "SET client_connection_check_interval = 200");
  session.query(
      fmt::format("SELECT pg_terminate_backend(pid) FROM ({}) AS holders", lock_holders_sql(id)));
  session.query(fmt::format("SELECT pg_advisory_lock({})", id));
}

void end_connections_to(Session& session, const std::string& name) {
  session.query(fmt::format(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = {} AND usename = "
      "session_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()",
      quote(name)));
}

void drop_if_marked(Session& session, const std::string& name) {
  if (session.query(marked_databases_sql() + " AND datname = " + quote(name)).rows.empty()) return;
  // FORCE alone would not do: it is new in 13, and needs a privilege if autovacuum is at work.
  end_connections_to(session, name);
  const std::string drop = "DROP DATABASE IF EXISTS " + quote_name(name);
  try {
    session.query(drop);
  } catch (const SqlError& error) {
    if (error.sqlstate() != sqlstate::object_in_use || session.server_version() < 130000) throw;
    session.query(drop + " WITH (FORCE)");
  }
}

void check_may_create_databases(Session& session) {
  const Rows role = session.query(
      "SELECT rolcreatedb OR rolsuper, quote_ident(rolname), pg_is_in_recovery(), "
      "current_setting('transaction_read_only') = 'on' FROM pg_roles WHERE rolname = current_user");
  if (role.is_true(0, 2) || role.is_true(0, 3)) {
    throw RunError(fmt::format(
        "{} is {}, so pgconc cannot create a private database there. Name another server, {}",
        session.name(),
        role.is_true(0, 2) ? "a read-only standby" : "read-only (default_transaction_read_only)",
        remedy));
  }
  if (role.is_true()) return;
  throw RunError(fmt::format(
      "a private database on {} needs the CREATEDB privilege. Run ALTER ROLE {} CREATEDB, {}",
      session.name(), role.text(0, 1), remedy));
}

std::uint64_t new_databases_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 60U) - 1)(random);
}

/// The backend of a pgconc that was just killed may take a moment to follow it.
bool is_in_use(Session& session, const std::string& name) {
  const std::string sql = lock_holders_sql(std::stoull(split(name, '_').at(1), nullptr, 16));
  return !comes_true(std::chrono::seconds(1), [&] { return session.query(sql).rows.empty(); });
}

}  // namespace

PrivateDatabases::PrivateDatabases(const Target& home, const Stop& stop)
    : id_(new_databases_id()), session_(std::make_unique<Session>(home, &stop)) {
  if (session_->pooling() != pq::Pooling::none) {
    throw RunError(
        fmt::format("{} is a pooler, which may map a database name to another database. Give a "
                    "direct connection to the server, {}",
                    session_->name(), remedy));
  }
  check_may_create_databases(*session_);
  session_->lift_timeouts();
}

std::string PrivateDatabases::name(Kind kind, std::size_t number) const {
  return fmt::format("pgconc_{:015x}_{}{}", id_, kind == Kind::original ? "template" : "run",
                     number == 0 ? "" : std::to_string(number));
}

Session& PrivateDatabases::session() {
  session_->recover();
  if (locked_in_ != session_->generation()) take_databases_lock(*session_, id_);
  locked_in_ = session_->generation();
  return *session_;
}

void PrivateDatabases::create(Kind kind, const std::string& options, std::size_t number) {
  const std::string database = quote_name(name(kind, number));
  clones_ = std::max(clones_, number + 1);
  session().query(fmt::format("CREATE DATABASE {} CONNECTION LIMIT {} {}", database,
                              marking_connection_limit, options));
  session_->query(
      fmt::format("REVOKE ALL ON DATABASE {0} FROM PUBLIC; COMMENT ON DATABASE {0} IS {1}",
                  database, quote(database_comment)));
}

void PrivateDatabases::drop(Kind kind, std::size_t number) {
  drop_if_marked(session(), name(kind, number));
}

void PrivateDatabases::drop_other_clones() {
  for (; clones_ > 1; --clones_) drop(Kind::clone, clones_ - 1);
}

void PrivateDatabases::promote_clone() {
  drop(Kind::original);
  const std::string clone = quote_name(name(Kind::clone));
  session_->query(fmt::format("ALTER DATABASE {} ALLOW_CONNECTIONS false", clone));
  end_connections_to(*session_, name(Kind::clone));
  session_->query(
      fmt::format("ALTER DATABASE {} RENAME TO {}", clone, quote_name(name(Kind::original))));
}

void PrivateDatabases::finish(const std::vector<Kind>& kinds) {
  const Target home = session_->target();
  session_.reset();
  // Not the final stop: DROP DATABASE waits for a checkpoint, which on a busy server takes longer.
  const Stop never;
  Session last(home, &never);
  last.lift_timeouts();
  stop_waiting_for_standbys(last);
  take_databases_lock(last, id_);
  for (std::size_t i = 1; i < clones_; ++i) drop_if_marked(last, name(Kind::clone, i));
  for (const Kind kind : kinds) drop_if_marked(last, name(kind));
}

AbandonedDatabases drop_abandoned_databases(Session& session) {
  AbandonedDatabases found;
  for (const Record& row : records_if_supported(session, marked_databases_sql() + " ORDER BY 1")) {
    const std::string name = row.text();
    if (is_in_use(session, name)) {
      found.in_use.push_back("database " + name);
      continue;
    }
    try {
      drop_if_marked(session, name);
      found.dropped.push_back("database " + name);
    } catch (const SqlError& error) {
      found.kept.push_back(fmt::format("database {}: {}", name, error.what()));
    }
  }
  return found;
}

}  // namespace pgconc::db
