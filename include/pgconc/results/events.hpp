#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/results/fields.hpp"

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

/// Works out the phases, standstills and recoveries of the run's events, and the first write of
/// its ledger.
void measure_events(Measurement& measurement);

}  // namespace pgconc::results
