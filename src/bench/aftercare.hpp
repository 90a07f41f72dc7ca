#pragma once

#include "pgconc/db/session.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {

/// Puts right what an outage leaves behind, and keeps the figures that it spoils out of the
/// results.
class Aftercare {
 public:
  /// Just before the run.
  Aftercare(db::Session& session, Strings& notes);

  /// Once the run's connections are closed. It leaves the session usable, and no lost backend still
  /// to commit. Throws `RunError` if the run failed, or the server is not back.
  void after_run(const engine::RunResult& result);

  /// Whether the waits and the server's counters cover the whole run.
  bool counters_hold() const { return !crashed_ && !had_outage_; }

  /// Names a crash as the likely cause of whatever the checks found.
  void after_checks(results::Measurement& measurement) const;

 private:
  db::Session& session_;
  Strings& notes_;
  std::string crash_mark_;
  bool had_outage_ = false;
  bool crashed_ = false;
};

}  // namespace pgconc::bench
