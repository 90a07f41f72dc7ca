#include "run_recovery.hpp"

#include <fmt/core.h>

#include "pgconc/db/server.hpp"

namespace pgconc::bench {
namespace {

/// The session was on `before` and then on `after`, which are one server, perhaps restarted. The
/// load may reach it by another address, so its start decides.
bool any_elsewhere(const std::vector<pq::Server>& load, const pq::Server& before,
                   const pq::Server& after) {
  const auto is_there = [&](const pq::Server& server) {
    return server.started == before.started || server.started == after.started;
  };
  const auto is_apart = [&](const pq::Server& server) { return !server.is_same_as(load[0]); };
  return !load.empty() && (std::none_of(load.begin(), load.end(), is_there) ||
                           std::any_of(load.begin(), load.end(), is_apart));
}

}  // namespace

RunRecovery::RunRecovery(db::Session& session, Failovers& failovers, Strings& notes)
    : session_(session),
      failovers_(failovers),
      notes_(notes),
      crash_mark_(db::crash_mark(session)) {}

void RunRecovery::after_run(const engine::RunResult& result, std::vector<pq::Server> servers) {
  if (result.failure) {
    try {
      db::end_backends(session_, result.lost);
    } catch (const db::ConnectionError&) {
      // The next cell waits for the server.
    }
    throw RunError(*result.failure);
  }
  const std::int64_t generation = session_.generation();
  session_.recover();
  db::end_backends(session_, result.lost);
  had_outage_ = !result.measurement.run.outages.empty();
  const pq::Server before = failovers_.server();
  const bool moved = failovers_.look();
  servers_ = std::move(servers);
  // A pooler may go over to another server and keep its clients' connections.
  if (moved) servers_.push_back(failovers_.server());
  used_other_server_ = moved || any_elsewhere(servers_, before, failovers_.server());
  // Resetting the statistics changes the mark too, but breaks no connection.
  crashed_ = !moved && (had_outage_ || session_.generation() != generation) &&
             db::crash_mark(session_) != crash_mark_;
  if (crashed_) {
    add_once<std::string>(
        notes_,
        "The server crashed during a run. A crash empties unlogged tables and may "
        "lose asynchronous commits, so that run's anomalies are not counted.");
  }
  if (crashed_ || had_outage_) {
    add_once<std::string>(notes_,
                          "A run with an outage has no waits or server counters, since they would "
                          "cover only a part of it.");
  }
}

void RunRecovery::after_checks(results::Measurement& measurement) const {
  if (used_other_server_) {
    measurement.notes.emplace_back(
        "a run used another server than the one that pgconc sampled and checked, so it has no "
        "waits, "
        "server counters or anomalies");
  }
  if (!crashed_ && !used_other_server_) return;
  measurement.run.anomalies.reset();
  for (results::Check& check : measurement.checks) {
    if (check.ok) continue;
    check.detail +=
        crashed_
            ? "; the server crashed during the run, which empties unlogged tables and may lose "
              "asynchronous commits"
            : fmt::format("; the check ran on {}, which may lack commits made on another server",
                          session_.name());
  }
}

}  // namespace pgconc::bench
