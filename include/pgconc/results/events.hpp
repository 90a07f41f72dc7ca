#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/results/fields.hpp"
#include "pgconc/results/histogram.hpp"

/// What the events of --at did to a run, and which commits a failure lost. Times count from the end
/// of the warm-up.
namespace pgconc::results {

/// A part of a run.
struct Phase {
  double tps = 0;
  std::optional<double> p99_ms;
  std::int64_t failed = 0;
  std::int64_t unexpected = 0;  ///< as in `Counters`
};

/// A lock that a statement of an event asked for.
struct EventLock {
  std::string table;  ///< empty for an advisory lock
  std::string mode;   ///< as "ACCESS EXCLUSIVE"
  double held_ms = 0;
  double waited_ms = 0;
  bool blocks_rows = false;  ///< the load waited for rows of the table, and not for this lock
  Strings blocked;           ///< the scripts that were seen to wait; "" for one that has no name
};

struct EventStatement {
  std::string file;
  std::int64_t line = 0;
  std::string sql;  ///< without its values
  double start_ms = 0;
  double took_ms = 0;
  double waited_ms = 0;  ///< for locks of any kind
  std::vector<EventLock> locks;
  Strings rewrote;         ///< tables
  std::string safer_form;  ///< a sentence; empty if none is known
};

/// What an event did to one script of the load.
struct Impact {
  std::string name;
  double stall_ms = 0;      ///< the longest that reaches into the event
  std::int64_t failed = 0;  ///< from the event's start to the end of the run
  /// These are of the transactions that were due or running at any time of the event.
  std::optional<double> p99_ms;
  std::optional<double> max_ms;
  Histogram latency;  ///< no part of a results file
};

struct Event {
  std::string what;  ///< "crash", "failover", or a script's path
  double start_ms = 0;
  double length_ms = 0;  ///< of a failure: until the server took connections again
  std::optional<std::string> error;
  std::optional<Phase> before;  ///< the run's first event
  std::optional<Phase> during;
  std::optional<Phase> after;
  double standstill_ms = 0;  ///< the longest time with no commit, from its start on
  std::optional<double>
      recovery_ms;  ///< from its end until all was as before; none if it never was
  std::vector<EventStatement> statements;
  std::vector<Impact> scripts;
};

/// What became of the commits of the task `commit_ledger`.
struct Ledger {
  std::int64_t acknowledged = 0;
  std::int64_t lost = 0;    ///< of those
  double lost_span_ms = 0;  ///< from the first that was lost to the last
  /// How those of unknown outcome turned out.
  std::int64_t unknown_committed = 0;
  std::int64_t unknown_absent = 0;
  std::optional<double> first_write_ms;  ///< after the first outage began; none if none came
};

/// The numbers from `first` to `last`.
struct IdRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  template <typename Field>
  static void fields(const Field& field) {
    field("first", &IdRange::first);
    field("last", &IdRange::last);
  }
};

/// What one process remembers of the ids that it gave to commits. It is no part of a results file.
struct Receipts {
  std::int64_t writer = 0;  ///< its first client
  std::vector<IdRange> acknowledged;
  std::vector<IdRange> unknown;
  bool is_complete = true;
  /// When each id that is a multiple of `stride` was given out, in milliseconds from some moment.
  std::vector<double> times_ms;
  std::int64_t stride = 1;

  template <typename Field>
  static void fields(const Field& field) {
    field("writer", &Receipts::writer);
    field("acknowledged", &Receipts::acknowledged);
    field("unknown", &Receipts::unknown);
    field("is_complete", &Receipts::is_complete);
    field("times_ms", &Receipts::times_ms);
    field("stride", &Receipts::stride);
  }
};

struct Measurement;
class TimeSeries;

/// Whether a load that has run for `elapsed_ms` is as it was before `start_ms`, at some time since
/// `end_ms`. True if nothing had committed before.
bool has_recovered(const TimeSeries& series, double elapsed_ms, double start_ms, double end_ms);

/// Works out the phases, standstills and recoveries of the run's events, and the first write of
/// its ledger.
void measure_events(Measurement& measurement);

}  // namespace pgconc::results
