#pragma once

#include "pgconc/analysis/reading.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/results/suggestion.hpp"

/// The rules that make findings, and what they share. docs/reports.md gives their thresholds.
namespace pgconc::analysis {

using results::Suggestion;

/// What a rule has to say. See `results::Finding`.
struct Diagnosis {
  double weight = 0;
  std::string text;
  /// About 110 characters: the evidence, then the remedy that `test` tests. Empty if `text` serves.
  std::string summary;
  Suggestion test;
  std::string subject;
};
using MaybeFinding = std::optional<Diagnosis>;

/// `own` is the one of `values` that the cell ran with.
inline Suggestion vary(std::string_view axis, std::vector<plan::AxisValue> values,
                       plan::AxisValue own) {
  return {results::Baseline{std::string(axis), std::move(own)}, std::move(values)};
}

struct Evidence {
  const results::Results& results;
  const results::Observation& observed;
  const Cell& cell;  ///< for a watch, an empty one

  /// Null if the results do not describe it.
  const results::TaskRecord* task() const;

  /// A count of the cell's as the server saw it, to which a batch is one transaction.
  std::int64_t on_server(std::int64_t count) const;

  /// Whether so many retries prove anything about a share.
  bool are_many(std::int64_t retries) const { return on_server(retries) >= 20; }

  /// The share of pgconc's threads' cores that it kept busy; of several ranks, the greatest.
  double client_load() const;
};

struct PoolAdvice {
  std::string sentence;  ///< empty if another size is not to be advised
  Suggestion test;
  bool is_measured = false;
};

/// On a pool of about `size` in place of the cell's. Where the results have other sizes in that
/// direction, it says what they measured. Otherwise it is `guess`, with a test.
PoolAdvice advise_pool(const Evidence& evidence, std::int64_t size, const std::string& guess);

/// "41%"
std::string percent(double fraction);

// Where the backends' time went.
MaybeFinding hot_row(const Evidence& evidence);
MaybeFinding wal_flush_bound(const Evidence& evidence);
MaybeFinding sync_rep_bound(const Evidence& evidence);
MaybeFinding round_trip_bound(const Evidence& evidence);
MaybeFinding pool_bound(const Evidence& evidence);
MaybeFinding lwlock_contention(const Evidence& evidence);

// Why serializable retries.
MaybeFinding predicate_lock_seq_scan(const Evidence& evidence);
MaybeFinding predicate_lock_promotion(const Evidence& evidence);
MaybeFinding index_page_conflict(const Evidence& evidence);
MaybeFinding read_only_deferrable(const Evidence& evidence);
MaybeFinding same_rows(const Evidence& evidence);

/// Whether one of the first four explains them, so that fewer connections are no remedy.
bool has_needless_conflicts(const Evidence& evidence);

// What conflicts cost, and what they did.
MaybeFinding retry_storm(const Evidence& evidence);
MaybeFinding deadlocks(const Evidence& evidence);
MaybeFinding anomalies(const Evidence& evidence);

/// In milliseconds, the least that deadlocked transactions waited before they were found.
std::optional<double> time_in_deadlocks(const Evidence& evidence);

// What they cost a running application.
MaybeFinding failed_requests(const Evidence& evidence);
MaybeFinding whole_table_conflicts(const Evidence& evidence);

// Who is in the way.
MaybeFinding outside_blocker(const Evidence& evidence);
MaybeFinding table_lock(const Evidence& evidence);
MaybeFinding old_snapshot(const Evidence& evidence);
MaybeFinding recovery_conflicts(const Evidence& evidence);

/// The share of the time in waits that those findings explain, so that no row of the load is hot.
double share_behind_others(const results::Observation& observed);

// How the timings behaved.
MaybeFinding decay(const Evidence& evidence);
MaybeFinding drift(const Evidence& evidence);
MaybeFinding checkpoint_spikes(const Evidence& evidence);
MaybeFinding replay_lag_growing(const Evidence& evidence);
MaybeFinding client_bound(const Evidence& evidence);
MaybeFinding busy_machine(const Evidence& evidence);
MaybeFinding noisy(const Evidence& evidence);

}  // namespace pgconc::analysis
