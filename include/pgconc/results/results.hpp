#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/plan/conditions.hpp"
#include "pgconc/results/anomalies.hpp"
#include "pgconc/results/assessment.hpp"
#include "pgconc/results/histogram.hpp"
#include "pgconc/results/observation.hpp"
#include "pgconc/results/order_entry.hpp"
#include "pgconc/results/statistics.hpp"

/// All that any report shows. Members are named as the keys of the results file.
namespace pgconc::results {

using Settings = std::map<std::string, std::string>;

struct RetryCauses {
  std::int64_t concurrent_update = 0;
  std::int64_t dependency = 0;
  std::int64_t deadlock = 0;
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

  std::int64_t ended() const { return committed + rolled_back + failed + unknown; }
  std::int64_t attempts() const { return ended() + retries; }
  Counters& operator+=(const Counters& other);
};

/// What became of some transactions, beyond their outcome. These are counts of any phase of a run.
struct Incidents {
  std::int64_t cancelled = 0;  ///< those of `drain.failed` that outlasted the grace period
  std::int64_t backlog = 0;    ///< arrivals that were due, and never started
  std::int64_t waiting = 0;    ///< the same in a closed loop: clients that still had no connection
  std::int64_t never_ran = 0;  ///< those of `waiting` that had not had one in the whole run
  /// They did not end in a commit, but an earlier part of them had committed what it wrote.
  std::int64_t partly_committed = 0;
  /// Commits whose wait for a synchronous standby was cancelled.
  std::int64_t unreplicated = 0;

  void add(const Incidents& other);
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
};

/// Nothing for an empty histogram.
std::optional<Percentiles> percentiles_of(const Histogram& histogram);

struct Histograms {
  Histogram latency;    ///< from when a transaction was due to its end
  Histogram service;    ///< the part of that spent holding a connection
  Histogram pool_wait;  ///< the part spent waiting for one

  void merge(const Histograms& other);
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

/// A time in which some of a run's connections were down. It counts from the end of the warm-up.
struct Outage {
  double start_ms = 0;
  double length_ms = 0;
  std::int64_t connections = 0;  ///< that were lost
  std::string cause;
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
  std::optional<double> rtt_ms;        ///< measured through the relay, just before the run
  std::optional<double> relay_lag_ms;  ///< by which the relay overran a round trip, under load
  std::optional<double> flush_ms;      ///< in effect; measured for a throwaway cluster only
  Observation observed;
  Timeline timeline;  ///< of a timed run
  std::vector<Outage> outages;
  std::optional<NewOrders> new_orders;
  std::vector<Rank> ranks;  ///< none without a launcher
  /// Counted over the whole job. Runs of one round were interleaved, and share the machine's drift.
  std::optional<std::int64_t> round;
  std::string server;  ///< that it ran on, of those that the target may lead to

  /// Warm-up, window and drain together.
  Counters overall() const;
};

/// Counters are sums over the runs, and percentiles those of all their transactions.
struct Summary : Counters, Incidents {
  std::optional<Estimate> elapsed_ms;
  std::optional<Estimate> tps;
  std::optional<Percentiles> latency_ms;
  std::optional<Percentiles> service_ms;
  std::optional<Percentiles> pool_wait_ms;
  std::optional<std::int64_t> anomalies;
};

/// Transactions that failed with one SQLSTATE, in any phase of any run.
struct ErrorCount {
  std::string sqlstate;
  std::int64_t count = 0;
  std::string message;  ///< of the first
};

/// One script of a mix, or one statement.
struct Part : Counters {
  std::string name;
  Histogram latency;
};

/// Failed if it failed after any run.
struct Check {
  std::string name;
  bool ok = true;
  std::string detail;  ///< what the first failure found
  std::int64_t failed_runs = 0;
};

struct Finding {
  std::string id;
  std::string text;     ///< the evidence and the remedy
  std::string command;  ///< that tests the remedy, quoted for a shell; empty if there is none
  std::string subject;  ///< findings with the same id and subject say the same thing
  double weight = 0;    ///< the heaviest of them speaks for all
};

enum class Status { pending, ok, failed, interrupted, skipped };
std::string_view to_text(Status status);

/// The rows that each transaction of a task locks one of until it commits, as the task declares.
struct HotRows {
  std::int64_t count = 0;
  std::int64_t round_trips = 0;  ///< to the client, while the lock is held
};

struct Cell {
  plan::Conditions conditions;  ///< as requested; what follows is as in effect
  std::string task;
  std::string isolation;
  std::string scheduler;
  std::int64_t threads = 0;
  std::int64_t clients = 0;
  std::int64_t connections = 0;
  std::string style = "interactive";
  Settings settings;
  std::optional<std::int64_t> transactions;  ///< for each client, in a run by count
  std::optional<double> duration_ms;         ///< in a run by time
  double warmup_ms = 0;
  std::int64_t max_tries = 0;
  std::optional<double> deadline_ms;
  std::optional<double> rtt_ms;  ///< this and the next two are the means of the runs' figures
  std::optional<double> relay_lag_ms;
  std::optional<double> flush_ms;
  std::optional<HotRows> hot_rows;

  Status status = Status::pending;
  std::optional<std::string> error;
  std::vector<Run> runs;
  Summary summary;
  Histograms histograms;
  std::vector<ErrorCount> errors;
  std::vector<Part> scripts;     ///< of a mix
  std::vector<Part> statements;  ///< on request
  std::vector<Check> checks;
  Observation observed;                            ///< the sum over the runs
  std::vector<Finding> findings;                   ///< the most telling first
  std::optional<BaselineChange> against_baseline;  ///< the baseline's own cells have none
  std::optional<Compliance> compliance;
  std::optional<Precision> precision;
  std::string could_lose;  ///< in a crash; said only where the plan varies durability
  std::optional<OrderEntry> order_entry;
  Strings notes;  ///< what a reader must know to trust this cell's figures

  /// As requested; the task and level in effect stand in where a file names none.
  plan::Value condition(std::string_view axis) const;
  bool checks_pass() const;
  std::vector<double> tps_of_runs() const;
};

/// What happened in one step of a `TimeSeries`.
struct Slice {
  Counters counters;
  Histogram latency;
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

  /// Adds another's share of the same run.
  void merge(const Measurement& share);
  /// Works out the run's figures that follow from its counts, its histograms and its length.
  void conclude(Duration elapsed);
};

/// Adds a run, and brings the cell's summary up to date.
void add_run(Cell& cell, const Measurement& measurement);

/// Adds up counts by SQLSTATE, keeping the largest first.
void merge_errors(std::vector<ErrorCount>& into, const std::vector<ErrorCount>& from);

/// Adds up parts by position.
void merge_parts(std::vector<Part>& into, const std::vector<Part>& from);

struct Environment {
  std::string version;
  std::string started;       ///< ISO 8601, UTC
  std::string command;       ///< without passwords
  Strings target_arguments;  ///< those that would choose the same server and schema again
  std::int64_t seed = 0;
  std::int64_t repetitions = 0;
  std::string host;
  std::string system;
  std::string cpu;
  std::int64_t cores = 0;
  std::int64_t memory_mb = 0;
  std::string libpq;
};

struct Target {
  std::string name;  ///< without a password
  bool throwaway = false;
  std::string version;  ///< begins with a digit for PostgreSQL, and otherwise with the product
  std::optional<bool> fsync = true;
  std::optional<double> flush_ms;  ///< measured for a throwaway cluster only
  bool simulated_disk = false;     ///< in some cells; `flush_ms` is of the real one
  Settings settings;               ///< those that differ from the defaults
  std::string label;               ///< its value on the target axis; empty if it is the only one
  std::string pooler;              ///< "session" or "transaction" if the load went through one
  std::string data;                ///< the file or database of which each run got a private copy
};

struct SourceFile {
  std::string name;
  std::string text;
};

/// A task as it ran.
struct Task {
  std::string name;
  std::string description;
  Strings styles;                     ///< those that it can run in
  std::optional<std::string> damage;  ///< what its anomalies are, as in "lost updates"
  std::vector<SourceFile> files;
  Strings arguments;         ///< that would run it again; none for a script from standard input
  std::string indexed_task;  ///< a built-in task that does the same through an index, if any
};

/// What `pgconc watch` saw of some other load.
struct Watch {
  double elapsed_ms = 0;
  Observation observed;
  Timeline timeline;
  std::vector<Finding> findings;
};

struct Results {
  bool complete = false;
  Environment environment;
  std::vector<Target> targets;
  Strings axes;
  std::vector<Task> tasks;
  std::vector<Cell> cells;
  Strings notes;  ///< what a reader must know to trust the figures
  std::optional<Baseline> baseline;
  Strings requirements;
  std::optional<PrecisionGoal> precision;
  std::vector<Anomaly> anomalies;  ///< from `pgconc anomalies`, which has no cells
  std::optional<Watch> watch;
  std::vector<Tuning> tunings;
  std::vector<LargestSustained> largest_sustained;
  bool is_assessed = false;  ///< it has its findings and answers, as every complete file does

  /// Null if the results do not describe it.
  const Task* find_task(const std::string& name) const;
};

}  // namespace pgconc::results
