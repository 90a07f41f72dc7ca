#include "pgconc/db/level_probe.hpp"

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/server.hpp"

namespace pgconc::db {
namespace {

constexpr const char* snapshot_sql = "SELECT pg_catalog.txid_current_snapshot()";

/// YugabyteDB has a storage layer of its own, and tells that layer's level by this function.
constexpr const char* effective_level_sql = "SELECT yb_get_effective_transaction_isolation_level()";
constexpr const char* has_effective_level_sql =
    "SELECT pg_catalog.to_regproc('pg_catalog.yb_get_effective_transaction_isolation_level') "
    "IS NOT NULL";

}  // namespace

LevelProbe::LevelProbe(Session& session, Target beside, const Stop& stop)
    : session_(session), beside_(std::move(beside)), stop_(stop) {
  const std::optional<Rows> found = query_if_supported(session, has_effective_level_sql);
  tells_effective_level_ = found && found->is_true();
  can_observe_ = !tells_effective_level_;
}

std::string LevelProbe::in_effect(const std::string& level) {
  std::string shown = reported(level);
  const bool promises_snapshot = shown == "repeatable read" || shown == "serializable";
  const std::optional<bool> kept = keeps_snapshot(level);
  if (kept == true && !promises_snapshot) return "repeatable read";
  if (kept == false && promises_snapshot) return "read committed";
  return shown;
}

std::string LevelProbe::reported(const std::string& level) {
  const Transaction never_committed(session_, "ISOLATION LEVEL " + level);
  const char* const sql =
      tells_effective_level_ ? effective_level_sql : "SHOW transaction_isolation";
  return to_lower(session_.query(sql).text());
}

/// Whether a transaction's view stays the same when another ends. Nothing if that cannot be seen.
std::optional<bool> LevelProbe::keeps_snapshot(const std::string& level) {
  if (!can_observe_) return std::nullopt;
  try {
    const pq::Server server = session_.server();
    std::string first;
    {
      const Transaction never_committed(session_, "ISOLATION LEVEL " + level);
      first = session_.query(snapshot_sql).text();
      // Only now: a pool with no second connection then refuses in time, and makes nothing wait.
      if (!other_) other_.emplace(beside_, &stop_);
      if (!other_->server().started_with(server)) return std::nullopt;
      {
        const Transaction rolled_back(*other_);
        other_->query("SELECT pg_catalog.txid_current()");
      }
      if (session_.query(snapshot_sql).text() != first) return false;
    }
    // A server whose snapshots always read the same has shown nothing.
    if (session_.query(snapshot_sql).text() != first) return true;
  } catch (const RunError&) {
    // A standby gives no transaction IDs, and a full server no second connection.
  }
  can_observe_ = false;
  return std::nullopt;
}

void LevelProbe::finish() {
  close_and_await(other_, session_);
}

}  // namespace pgconc::db
