#pragma once

#include "../server/failovers.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {

/// Puts right what an outage or a failover leaves behind, and keeps the figures that it spoils out
/// of the results.
class RunRecovery {
 public:
  /// Just before the run. `failovers` follows `session`.
  RunRecovery(db::Session& session, Failovers& failovers, Strings& notes);

  /// Once the run's connections, which were on `servers`, are closed. It leaves the session usable,
  /// and no lost backend still to commit. Throws `RunError` if the run failed, or the server is not
  /// back.
  void after_run(const engine::RunResult& result, std::vector<pq::Server> servers);

  /// Those that served the run.
  const std::vector<pq::Server>& servers() const { return servers_; }

  /// Whether the waits and the server's counters cover the whole run.
  bool counters_hold() const { return !crashed_ && !had_outage_ && !used_other_server_; }

  /// Names a crash, or another server, as the likely cause of whatever the checks found.
  void after_checks(results::Measurement& measurement) const;

 private:
  db::Session& session_;
  Failovers& failovers_;
  Strings& notes_;
  std::string crash_mark_;
  std::vector<pq::Server> servers_;
  bool had_outage_ = false;
  bool crashed_ = false;
  bool used_other_server_ = false;  ///< than the one that is sampled and checked
};

}  // namespace pgconc::bench
