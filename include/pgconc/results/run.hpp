#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/results/assessment.hpp"
#include "pgconc/results/commit_marks.hpp"
#include "pgconc/results/events.hpp"
#include "pgconc/results/fields.hpp"
#include "pgconc/results/histogram.hpp"
#include "pgconc/results/observation.hpp"
#include "pgconc/results/order_entry.hpp"
#include "pgconc/results/row_counts.hpp"
#include "pgconc/results/server_text.hpp"

/// What one run measures. `fields.hpp` explains the lists of members.
namespace pgconc::results {

struct RetryCauses {
  std::int64_t concurrent_update = 0;
  std::int64_t dependency = 0;
  std::int64_t deadlock = 0;
  std::int64_t recovery = 0;  ///< a standby cancelled it, to replay the WAL

  template <typename Field>
  static void fields(const Field& field) {
    field("concurrent_update", &RetryCauses::concurrent_update, Sum());
    field("dependency", &RetryCauses::dependency, Sum());
    field("deadlock", &RetryCauses::deadlock, Sum());
    field("recovery", &RetryCauses::recovery, Sum());
  }
};

/// Every transaction that starts ends in exactly one of the first four.
///   attempts = committed + rolled_back + failed + unknown + retries
///   retries  = the sum of retries_by_cause
struct Counters {
  std::int64_t committed = 0;
  std::int64_t rolled_back = 0;  ///< as the script intended
  std::int64_t failed = 0;
  std::int64_t unknown = 0;  ///< it may or may not have committed
  std::int64_t retries = 0;
  RetryCauses retries_by_cause;
  /// Those of `failed` that met an error: no conflict, lost connection or end of the run.
  std::int64_t unexpected = 0;
  /// Those that ended after at least one conflict, and so would have failed with no retries.
  std::int64_t conflicted = 0;

  std::int64_t ended() const { return committed + rolled_back + failed + unknown; }
  std::int64_t attempts() const { return ended() + retries; }
  Counters& operator+=(const Counters& other);

  template <typename Field>
  static void fields(const Field& field) {
    field("committed", &Counters::committed, Sum());
    field("rolled_back", &Counters::rolled_back, Sum());
    field("failed", &Counters::failed, Sum());
    field("unknown", &Counters::unknown, Sum());
    field("retries", &Counters::retries, Sum());
    field("retries_by_cause", &Counters::retries_by_cause, Sum());
    field("unexpected", &Counters::unexpected, Sum());
    field("conflicted", &Counters::conflicted, Sum());
  }
};

/// What became of some transactions, beyond their outcome. These are counts of any phase of a run.
/// Each is summed over a cell's runs, and has a column in CSV.
struct Incidents {
  std::int64_t cancelled = 0;  ///< those of `drain.failed` that outlasted the grace period
  std::int64_t backlog = 0;    ///< arrivals that were due, and never started
  std::int64_t waiting = 0;    ///< the same in a closed loop: clients that still had no connection
  std::int64_t never_ran = 0;  ///< those of `waiting` that had not had one in the whole run
  /// They did not end in a commit, but an earlier part of them had committed what it wrote.
  std::int64_t partly_committed = 0;
  /// Commits whose wait for a synchronous standby was cancelled.
  std::int64_t unreplicated = 0;

  template <typename Field>
  static void fields(const Field& field) {
    field("cancelled", &Incidents::cancelled, Sum());
    field("backlog", &Incidents::backlog, Sum());
    field("waiting", &Incidents::waiting, Sum());
    field("never_ran", &Incidents::never_ran, Sum());
    field("partly_committed", &Incidents::partly_committed, Sum());
    field("unreplicated", &Incidents::unreplicated, Sum());
  }
};

/// In milliseconds.
struct Percentiles {
  double min = 0;
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
  double mean = 0;

  template <typename Field>
  static void fields(const Field& field) {
    field("min", &Percentiles::min);
    field("p50", &Percentiles::p50);
    field("p90", &Percentiles::p90);
    field("p99", &Percentiles::p99);
    field("p999", &Percentiles::p999);
    field("max", &Percentiles::max);
    field("mean", &Percentiles::mean);
  }
};

/// Nothing for an empty histogram.
std::optional<Percentiles> percentiles_of(const Histogram& histogram);

struct Histograms {
  Histogram latency;    ///< from when a transaction was due to its end
  Histogram service;    ///< the part of that spent holding a connection
  Histogram pool_wait;  ///< the part spent waiting for one
  Histogram connect;    ///< with --connect: the part of the service spent connecting

  template <typename Field>
  static void fields(const Field& field) {
    field("latency", &Histograms::latency, Sum());
    field("service", &Histograms::service, Sum());
    field("pool_wait", &Histograms::pool_wait, Sum());
    field("connect", &Histograms::connect, Sum());
  }
};

/// One interval of a run. `start_ms` counts from the end of the warm-up.
struct SeriesPoint {
  double start_ms = 0;
  double length_ms = 0;
  std::int64_t committed = 0;
  std::int64_t failed = 0;
  std::int64_t retries = 0;
  std::optional<double> p50_ms;
  std::optional<double> p99_ms;
  std::int64_t unknown = 0;

  double tps() const { return static_cast<double>(committed) * 1000 / length_ms; }
};

/// How a run is going: what ended since it was last looked at.
struct LiveFigures {
  std::optional<SeriesPoint> recent;    ///< none during the warm-up, which is not measured
  std::optional<std::int64_t> backlog;  ///< of an open loop: arrivals that are due, and not started
};

/// A time in which some of a run's connections were down. It counts from the end of the warm-up.
struct Outage {
  double start_ms = 0;
  double length_ms = 0;
  std::int64_t connections = 0;  ///< that were lost
  std::string cause;

  template <typename Field>
  static void fields(const Field& field) {
    field("start_ms", &Outage::start_ms);
    field("length_ms", &Outage::length_ms);
    field("connections", &Outage::connections);
    field("cause", &Outage::cause);
  }
};

/// One of several load processes, and its share of a run.
struct Rank {
  std::int64_t rank = 0;
  std::string host;
  std::int64_t cores = 0;
  std::int64_t threads = 0;
  std::int64_t clients = 0;
  std::int64_t connections = 0;
  std::int64_t committed = 0;
  double client_cpu_us = 0;
  /// Of all the cores of its machine, during the run.
  std::int64_t machine_ticks = 0;
  std::int64_t machine_idle_ticks = 0;

  template <typename Field>
  static void fields(const Field& field) {
    field("rank", &Rank::rank);
    field("host", &Rank::host);
    field("cores", &Rank::cores);
    field("threads", &Rank::threads);
    field("clients", &Rank::clients);
    field("connections", &Rank::connections);
    field("committed", &Rank::committed);
    field("client_cpu_us", &Rank::client_cpu_us);
    field("machine_ticks", &Rank::machine_ticks);
    field("machine_idle_ticks", &Rank::machine_idle_ticks);
  }
};

/// One timed repetition of a cell. Its counters are those of the measured window, so that
/// tps = committed / elapsed. The tables also hold the commits of `warmup` and `drain`.
struct Run : Counters, Incidents {
  double elapsed_ms = 0;
  double tps = 0;
  std::optional<Percentiles> latency_ms;  ///< of the window and the drain
  double client_cpu_us = 0;
  Counters warmup;
  Counters drain;  ///< in flight when the window closed
  std::optional<std::int64_t> anomalies;
  std::vector<SeriesPoint> series;
  std::optional<double> rtt_ms;          ///< measured through the relay, just before the run
  std::optional<double> relay_lag_ms;    ///< by which the relay overran a round trip, under load
  std::optional<double> flush_ms;        ///< in effect; measured for a throwaway cluster only
  std::optional<double> stall_ms;        ///< the longest of any script, if they were looked for
  std::optional<double> pooler_wait_ms;  ///< of the mean transaction, in the queue of --pooler
  Observation observed;
  Timeline timeline;  ///< of a timed run
  std::vector<Outage> outages;
  std::optional<NewOrders> new_orders;
  std::vector<Rank> ranks;  ///< none without a launcher
  /// Counted over the whole job. Runs of one round were interleaved, and share the machine's drift.
  std::optional<std::int64_t> round;
  std::string server;  ///< that it ran on, of those that the target may lead to
  std::vector<Event> events;
  std::optional<Ledger> ledger;
  Strings transports;    ///< of its connections: "direct", "libpq" or both
  Strings io;            ///< how they were awaited: "io_uring", "epoll" or "blocking"
  Strings logs;          ///< the files of --log
  Strings log_failures;  ///< why they lack transactions
  /// The time of all the machine's cores, and what neither pgconc nor the server took of it. Only
  /// where the server's processes can be seen.
  std::optional<double> machine_cpu_ms;
  std::optional<double> others_cpu_ms;

  /// Warm-up, window and drain together.
  Counters overall() const;

  template <typename Field>
  static void fields(const Field& field) {
    field("elapsed_ms", &Run::elapsed_ms, Greatest());
    Counters::fields(field);
    field("tps", &Run::tps, OfWhole());
    field("latency_ms", &Run::latency_ms, OfWhole());
    field("client_cpu_us", &Run::client_cpu_us, Sum());
    field("warmup", &Run::warmup, Sum());
    field("drain", &Run::drain, Sum());
    Incidents::fields(field);
    field("anomalies", &Run::anomalies, OfWhole());
    field("series", &Run::series, OfWhole());
    field("rtt_ms", &Run::rtt_ms, Mean());
    field("relay_lag_ms", &Run::relay_lag_ms, Greatest());
    field("flush_ms", &Run::flush_ms, OfWhole());
    field("stall_ms", &Run::stall_ms, OfWhole());
    field("pooler_wait_ms", &Run::pooler_wait_ms, OfWhole());
    field(Inline(), &Run::observed, OfWhole());
    field("timeline", &Run::timeline, OfWhole());
    field("outages", &Run::outages, Sum());
    field("new_orders", &Run::new_orders, Sum());
    field("ranks", &Run::ranks, Sum());
    field("round", &Run::round, OfWhole());
    field("server_name", &Run::server, OfWhole());
    field("events", &Run::events, OfWhole());
    field("ledger", &Run::ledger, OfWhole());
    field("transports", &Run::transports, Sum());
    field("io", &Run::io, Sum());
    field("logs", &Run::logs, Sum());
    field("log_failures", &Run::log_failures, Sum());
    field("machine_cpu_ms", &Run::machine_cpu_ms, OfWhole());
    field("others_cpu_ms", &Run::others_cpu_ms, OfWhole());
  }
};

/// Transactions that failed with one SQLSTATE, in any phase of any run.
struct ErrorCount {
  std::string sqlstate;
  std::int64_t count = 0;
  std::string message;  ///< of the first, without values
  /// What `message` ends with, as it came. It is no field, so it never leaves the process.
  std::optional<ServerText> original = {};

  template <typename Field>
  static void fields(const Field& field) {
    field("sqlstate", &ErrorCount::sqlstate);
    field("count", &ErrorCount::count);
    field("message", &ErrorCount::message);
  }
};

/// The times of a script or a statement in one run.
struct PartRun {
  std::int64_t count = 0;
  std::optional<double> p50_ms;
  std::optional<double> p99_ms;
};

/// How a plan reads a table.
struct TableScan {
  std::string table;
  std::string index;  ///< empty for a sequential scan

  bool operator==(const TableScan& other) const {
    return table == other.table && index == other.index;
  }
};

/// What only a cell knows of a script or a statement, and no single run.
struct PartFindings {
  std::vector<PartRun> runs;
  std::optional<BaselineChange> against_baseline;  ///< by the median
  /// These three are of a statement that was played alone. The plan has names, and no values.
  std::string plan;
  std::vector<TableScan> scans;
  std::optional<std::int64_t> buffers;
};

/// One script of a mix, or one statement.
struct Part : Counters {
  std::string name;
  Histogram latency;
  PartFindings of_cell = {};
  /// Of a script: the longest time for which it had work waiting, and finished none.
  std::optional<double> stall_ms;

  template <typename Field>
  static void fields(const Field& field) {
    field("name", &Part::name, Greatest());  // it is the same in all, or empty
    Counters::fields(field);
    field("histogram", &Part::latency, Sum());
    field("stall_ms", &Part::stall_ms, Greatest());
  }
};

/// Failed if it failed after any run.
struct Check {
  std::string name;
  bool ok = true;
  std::string detail;  ///< what the first failure found
  std::int64_t failed_runs = 0;
};

/// What happened in one step of a `TimeSeries`.
struct Slice {
  Counters counters;
  Histogram latency;
  /// From the end of the warm-up.
  std::optional<double> first_commit_ms;
  std::optional<double> last_commit_ms;
  CommitMarks marks;

  SeriesPoint as_point(Duration start, Duration length) const;

  template <typename Field>
  static void fields(const Field& field) {
    field("counters", &Slice::counters, Sum());
    field("latency", &Slice::latency, Sum());
    field("first_commit_ms", &Slice::first_commit_ms, Least());
    field("last_commit_ms", &Slice::last_commit_ms, Greatest());
    field("marks", &Slice::marks, Sum());
  }
};

/// A run's course over time, in a size that does not grow with the run's length.
class TimeSeries {
 public:
  static constexpr std::int64_t most_points = 120;

  /// A round length that cuts `length` into at most `most_points` intervals.
  static Duration interval_for(Duration length);

  /// For a run of a length that is still open, and for one of a known length.
  TimeSeries() : TimeSeries(Duration::zero()) {}
  explicit TimeSeries(Duration length) : step(interval_for(length)) {}

  /// The slice that holds `offset`. It may lengthen the step to a multiple of itself.
  Slice& at(Duration offset);
  void merge(const TimeSeries& other);
  /// For a run of this length.
  std::vector<SeriesPoint> points(Duration length) const;

  Duration step;
  std::vector<Slice> slices;
};

/// What one run adds to its cell.
struct Measurement {
  Run run;
  Histograms histograms;
  std::vector<ErrorCount> errors;
  std::vector<Part> scripts;
  std::vector<Part> statements;
  std::vector<Check> checks;
  TimeSeries series;
  Strings notes;
  std::vector<Blocking> deadlocks;
  std::vector<Receipts> receipts;
  Strings ended_clients;            ///< the error of each client that ended at one
  double first_connections_ms = 0;  ///< to open them one after another, before the clock
  /// On request: the mean time of each line of `Script::listing`, script after script.
  std::vector<double> commands_ms;
  /// By the numbers of the statements. The workload names those that count in `row_counts`.
  std::vector<RowCounts> rows_by_number;
  std::vector<StatementRows> row_counts;

  /// Works out the run's figures that follow from its counts, its histograms and its length.
  void conclude(Duration elapsed);

  template <typename Field>
  static void fields(const Field& field) {
    field("run", &Measurement::run, Sum());
    field("histograms", &Measurement::histograms, Sum());
    field("errors", &Measurement::errors, Sum());
    field("scripts", &Measurement::scripts, Sum());
    field("statements", &Measurement::statements, Sum());
    field("checks", &Measurement::checks, OfWhole());
    field("series", &Measurement::series, Sum());
    field("notes", &Measurement::notes, Sum());
    field("deadlocks", &Measurement::deadlocks, Sum());
    field("receipts", &Measurement::receipts, Sum());
    field("ended_clients", &Measurement::ended_clients, Sum());
    field("first_connections_ms", &Measurement::first_connections_ms, Greatest());
    field("commands_ms", &Measurement::commands_ms, OfWhole());
    field("rows_by_number", &Measurement::rows_by_number, OfWhole());
    field("row_counts", &Measurement::row_counts, Sum());
  }
};

/// By SQLSTATE, keeping the largest count first.
void add(std::vector<ErrorCount>& total, const std::vector<ErrorCount>& share);
/// By position.
void add(std::vector<Part>& total, const std::vector<Part>& share);
void add(std::vector<RowCounts>& total, const std::vector<RowCounts>& share);
void add(std::vector<StatementRows>& total, const std::vector<StatementRows>& share);
inline void add(Histogram& total, const Histogram& share) {
  total.merge(share);
}
inline void add(TimeSeries& total, const TimeSeries& share) {
  total.merge(share);
}

template <typename Item>
void add(std::vector<Item>& total, const std::vector<Item>& share) {
  total.insert(total.end(), share.begin(), share.end());
}

}  // namespace pgconc::results
