#pragma once

#include "pgconc/db/session.hpp"
#include "sampler.hpp"

/// The server's cumulative statistics, across the versions' different views.
namespace pgconc::observe {

/// Counters since some time in the past. Only the difference of two means anything.
struct Snapshot {
  results::ServerCounters server;
  std::map<std::int64_t, results::TableActivity> tables;  ///< by the relation's number
};

/// Whether backends report through a collector, whose figures may be half a second old.
bool has_late_statistics(const db::Session& session);

/// Nothing if the server refuses.
std::optional<std::int64_t> count_checkpoints(db::Session& session);

/// What the server refuses or lacks is absent, with a note. Without `statistics`, only what is
/// never late is read.
results::ServerCounters read_server_counters(db::Session& session, bool statistics, Strings& notes);

/// With all that `session` itself has done so far, so that none of it turns up in a later
/// difference. Before PostgreSQL 15 it waits for the collector. Throws `Interrupted`.
Snapshot take_snapshot(db::Session& session, const Stop& stop, Strings& notes);

results::ServerCounters growth(const results::ServerCounters& before,
                               const results::ServerCounters& after);

/// The tables that `sql` names or that are among `locks`, if anything happened to them.
std::vector<results::TableActivity> table_activity(db::Session& session, const Snapshot& before,
                                                   const Snapshot& after, const Locks& locks,
                                                   const std::string& sql);

}  // namespace pgconc::observe
