#include "aftercare.hpp"

#include "pgconc/db/server.hpp"

namespace pgconc::bench {

Aftercare::Aftercare(db::Session& session, Strings& notes)
    : session_(session), notes_(notes), crash_mark_(db::crash_mark(session)) {}

void Aftercare::after_run(const engine::RunResult& result) {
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
  // Resetting the statistics changes the mark too, but breaks no connection.
  crashed_ = (had_outage_ || session_.generation() != generation) &&
             db::crash_mark(session_) != crash_mark_;
  if (crashed_) {
    add_once<std::string>(
        notes_,
        "The server crashed during a run. A crash empties unlogged tables and may "
        "lose asynchronous commits, so that run's anomalies are not counted.");
  }
  if (!counters_hold()) {
    add_once<std::string>(notes_,
                          "A run with an outage has no waits or server counters, since they would "
                          "cover only a part of it.");
  }
}

void Aftercare::after_checks(results::Measurement& measurement) const {
  if (!crashed_) return;
  measurement.run.anomalies.reset();
  for (results::Check& check : measurement.checks) {
    if (check.ok) continue;
    check.detail +=
        "; the server crashed during the run, which empties unlogged tables and may lose "
        "asynchronous commits";
  }
}

}  // namespace pgconc::bench
