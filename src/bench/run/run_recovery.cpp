#include "run_recovery.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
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
  return !load.empty() && (none_of(load, is_there) || any_of(load, is_apart));
}

}  // namespace

Risks risks_of(site::ServerUnderTest& server, const workloads::Task& task, results::Settings all) {
  const std::optional<db::Rows> facts = db::query_if_supported(
      server.session(),
      "SELECT EXISTS (SELECT FROM pg_catalog.pg_class WHERE relpersistence = 'u'), "
      "current_setting('synchronous_standby_names') <> ''");
  const std::string& guarantee = all["synchronous_commit"];
  const auto chooses_own = [](const workloads::WeightedFile& script) {
    return has_text(to_lower(script.file.text), "synchronous_commit");
  };
  return {facts && facts->is_true(0, 0),
          guarantee == "off" || any_of(task.source.scripts, chooses_own),
          all["fsync"] == "off" || server.description().fsync == false,
          facts && facts->is_true(0, 1) && guarantee != "off" && guarantee != "local"};
}

RunRecovery::RunRecovery(SharedDatabase& database, Strings& notes, const Risks& risks,
                         bool is_planned)
    : session_(database.admin.session()),
      failovers_(database.failovers),
      notes_(notes),
      risks_(risks),
      is_planned_(is_planned),
      crash_mark_(db::crash_mark(session_)) {}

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
  if (is_planned_) failovers_.start_anew();
  const bool moved = is_planned_ ? !failovers_.server().is_same_as(before) : failovers_.look();
  servers_ = std::move(servers);
  // A pooler may go over to another server and keep its clients' connections.
  if (moved) servers_.push_back(failovers_.server());
  used_other_server_ = moved || any_elsewhere(servers_, before, failovers_.server());
  // Resetting the statistics changes the mark too, but breaks no connection.
  crashed_ = !moved && (had_outage_ || session_.generation() != generation) &&
             db::crash_mark(session_) != crash_mark_;
  if (const std::string effect = what_a_crash_does(); crashed_ && !is_planned_) {
    add_once(notes_, "The server crashed during a run." +
                         (effect.empty()
                              ? ""
                              : fmt::format(" A crash {}, so that run's anomalies are not counted.",
                                            effect)));
  }
  if ((crashed_ || had_outage_) && !is_planned_) {
    add_once<std::string>(notes_,
                          "A run with an outage has no waits or server counters, since they would "
                          "cover only a part of it.");
  }
}

std::string RunRecovery::what_a_crash_does() const {
  Strings effects;
  if (risks_.has_unlogged_tables) effects.emplace_back("empties unlogged tables");
  if (risks_.commits_asynchronously) effects.emplace_back("may lose asynchronous commits");
  return join(effects, " and ");
}

results::Check RunRecovery::check_of(const results::Ledger& ledger) const {
  const bool failed = crashed_ || used_other_server_ || had_outage_;
  // Killing processes loses nothing that was written, but the user's machine may have failed.
  const bool may_lose =
      !what_a_crash_does().empty() ||
      (used_other_server_ ? !risks_.awaits_standbys : risks_.skips_flushes && !is_planned_);
  results::Check check{"no commit was lost that the settings promise to keep",
                       ledger.lost == 0 || (failed && may_lose)};
  if (!check.ok)
    check.detail = fmt::format("{} of {} are missing", with_commas(ledger.lost),
                               counted(ledger.acknowledged, "acknowledged commit"));
  return check;
}

void RunRecovery::after_checks(results::Measurement& measurement) const {
  if (used_other_server_ && !is_planned_) {
    measurement.notes.emplace_back(
        "a run used another server than the one that pgconc sampled and checked, so it has no "
        "waits, server counters or anomalies");
  }
  const std::string effect = crashed_ ? what_a_crash_does() : "";
  if (!effect.empty() || used_other_server_) measurement.run.anomalies.reset();
  for (results::Check& check : measurement.checks) {
    if (check.ok) continue;
    if (crashed_) {
      check.detail +=
          "; the server crashed during the run" + (effect.empty() ? "" : ", which " + effect);
    } else if (used_other_server_) {
      check.detail += fmt::format(
          "; the check ran on {}, which may lack commits made on another server", session_.name());
    }
  }
  if (measurement.run.ledger) measurement.checks.push_back(check_of(*measurement.run.ledger));
}

}  // namespace pgconc::bench
