#pragma once

#include "../server/prepared_server.hpp"
#include "pgconc/engine/engine.hpp"
#include "pgconc/site/server_under_test.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::bench {

/// What a failure may lose, by the settings of a run.
struct Risks {
  bool has_unlogged_tables = false;
  bool commits_asynchronously = false;
  bool skips_flushes = false;
  bool awaits_standbys = false;
};

/// `all` are the settings that are not the defaults. Throws `RunError`.
Risks risks_of(site::ServerUnderTest& server, const workloads::Task& task, results::Settings all);

/// Puts right what an outage or a failover leaves behind, and keeps the figures that it spoils out
/// of the results.
class RunRecovery {
 public:
  /// Just before the run. A failure that `is_planned` needs no note.
  RunRecovery(SharedDatabase& database, Strings& notes, const Risks& risks, bool is_planned);

  /// Once the run's connections, which were on `servers`, are closed. It leaves the session usable,
  /// and no lost backend still to commit. Throws `RunError` if the run failed, or the server is not
  /// back.
  void after_run(const engine::RunResult& result, std::vector<pq::Server> servers);

  /// Those that served the run.
  const std::vector<pq::Server>& servers() const { return servers_; }

  /// Whether the waits and the server's counters cover the whole run.
  bool counters_hold() const { return !crashed_ && !had_outage_ && !used_other_server_; }

  /// Names a crash, or another server, as the likely cause of whatever the checks found. Adds the
  /// check that a ledger lost only what the settings allow.
  void after_checks(results::Measurement& measurement) const;

 private:
  /// Empty if a crash loses nothing.
  std::string what_a_crash_does() const;
  results::Check check_of(const results::Ledger& ledger) const;

  db::Session& session_;
  Failovers& failovers_;
  Strings& notes_;
  Risks risks_;
  bool is_planned_;
  std::string crash_mark_;
  std::vector<pq::Server> servers_;
  bool had_outage_ = false;
  bool crashed_ = false;
  bool used_other_server_ = false;  ///< than the one that is sampled and checked
};

}  // namespace pgconc::bench
