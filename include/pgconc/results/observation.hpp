#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pgconc/results/blocking.hpp"
#include "pgconc/results/replication.hpp"

/// What the server was seen to do. A poll is one look at it, and a sample is one backend that a
/// poll found inside a transaction or a statement.
namespace pgconc::results {

/// The type and the event of a backend that waits for nothing. It may be queueing for a core.
inline constexpr std::string_view no_wait = "CPU";

struct Wait {
  std::string type;
  std::string event;
  std::int64_t samples = 0;
  double share = 0;  ///< of all samples

  /// "Lock:transactionid", or "CPU". An event's name is unique only within its type.
  std::string name() const;
};

/// The largest first.
using Waits = std::vector<Wait>;

/// Adds up samples, and brings the shares and the order up to date.
void merge_waits(Waits& into, const Waits& from);

struct Sampling {
  std::int64_t polls = 0;
  std::int64_t lock_polls = 0;           ///< looks at the locks, which cost more
  std::int64_t idle_in_transaction = 0;  ///< the samples of ClientRead between two statements
  double cpu_us = 0;                     ///< of the sampler's thread
  /// Of all the cores of pgconc's machine, meanwhile.
  std::int64_t machine_ticks = 0;
  std::int64_t machine_idle_ticks = 0;
  std::int64_t lock_samples = 0;  ///< those of the polls that also looked at the locks
};

/// These are the whole server's or database's, so they include other people's work.
struct ServerCounters {
  std::optional<std::int64_t> deadlocks;
  std::optional<std::int64_t> wal_bytes;
  std::optional<std::int64_t> wal_flushes;
  std::optional<std::int64_t> checkpoints;
};

struct TableActivity {
  std::string name;
  std::optional<std::int64_t> seq_scans;
  std::optional<std::int64_t> index_scans;  ///< also absent for a table with no index
  std::optional<std::int64_t> rows_written;
  std::int64_t lock_waits = 0;        ///< backends seen waiting for it or its rows, in lock polls
  std::int64_t predicate_locked = 0;  ///< lock polls that found a predicate lock on all of it
};

/// Samples are of the measured window. Counters also cover the warm-up and the drain.
struct Observation {
  Waits waits;
  Sampling sampling;
  ServerCounters server;
  std::vector<TableActivity> tables;
  std::optional<Replication> replication;  ///< if the server had standbys
  std::vector<Blocking> blocking;
  std::optional<OldSnapshot> old_snapshot;

  std::int64_t samples() const;

  /// Whether shares mean anything. The samples of one poll are not independent, so polls count too.
  bool has_enough_samples() const { return samples() >= 50 && sampling.polls >= 10; }

  /// Also brings the shares up to date.
  void add_blocking(const std::vector<Blocking>& more);

  /// A counter that either lacks is absent from the sum.
  Observation& operator+=(const Observation& other);
};

struct WaitInterval {
  double start_ms = 0;
  double length_ms = 0;
  std::int64_t polls = 0;
  std::map<std::string, std::int64_t> samples;  ///< by `Wait::name`
};

/// Times count from the end of the warm-up.
struct Timeline {
  std::vector<WaitInterval> waits;
  std::vector<double> checkpoints_ms;  ///< when the server's count of them was seen to rise
  std::vector<LagPoint> lag;
};

}  // namespace pgconc::results
