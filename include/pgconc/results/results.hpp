#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/plan/conditions.hpp"
#include "pgconc/results/anomalies.hpp"
#include "pgconc/results/assessment.hpp"
#include "pgconc/results/conflicts.hpp"
#include "pgconc/results/run.hpp"
#include "pgconc/results/statistics.hpp"

/// All that any report shows. Members are named as the keys of the results file.
namespace pgconc::results {

using Settings = std::map<std::string, std::string>;

/// Counters are sums over the runs, and percentiles those of all their transactions.
struct Summary : Counters, Incidents {
  std::optional<Estimate> elapsed_ms;
  std::optional<Estimate> tps;
  std::optional<Percentiles> latency_ms;
  std::optional<Percentiles> service_ms;
  std::optional<Percentiles> pool_wait_ms;
  std::optional<Percentiles> connect_ms;  ///< with --connect
  std::optional<std::int64_t> anomalies;
  std::optional<std::int64_t> lost_commits;  ///< if the task can tell
  std::optional<double> stall_ms;            ///< the longest
  std::optional<double> pooler_wait_ms;      ///< the mean, which is part of `service_ms`
};

struct Finding {
  std::string id;
  std::string text;     ///< the evidence and the remedy
  std::string command;  ///< that tests the remedy, quoted for a shell; empty if there is none
  std::string subject;  ///< findings with the same id and subject say the same thing
  double weight = 0;    ///< the heaviest of them speaks for all
  std::string summary;  ///< `text` in about two lines; older files have none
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
  /// As "direct", or "direct+libpq" if its connections differed. Only libpq came before this key.
  std::string transport = "libpq";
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
  std::vector<Part> statements;  ///< with times on request, and plans where they were taken
  std::vector<Check> checks;
  Observation observed;                            ///< the sum over the runs
  std::vector<Finding> findings;                   ///< the most telling first
  std::optional<BaselineChange> against_baseline;  ///< the baseline's own cells have none
  std::optional<Compliance> compliance;
  std::optional<Precision> precision;
  std::string could_lose;  ///< in a crash; said only where the plan varies durability
  std::optional<OrderEntry> order_entry;
  Strings notes;                          ///< what a reader must know to trust this cell's figures
  std::vector<StatementRows> row_counts;  ///< of a user's scripts
  std::vector<Gap> untested;
  std::vector<ConflictPair> conflicts;  ///< the most telling first
  std::string remedy;                   ///< for those, as --try takes it; empty if none can work
  std::string copy_from;  ///< the user's database, if a test of the remedy needs its tables
  bool stops_when_precise = false;  ///< so its intervals are wider; see `allow_for_stopping`

  /// As requested; the task and level in effect stand in where a file names none.
  plan::AxisValue condition(std::string_view axis) const;
  bool checks_pass() const;
  std::vector<double> tps_of_runs() const;
};

/// Adds a run, and brings the cell's summary up to date.
void add_run(Cell& cell, const Measurement& measurement);

/// For a cell whose number of runs depends on their spread. Such runs tend to end when they agree
/// by luck, so a plain 95% interval would hold the true mean in as few as 90% of all cases.
void allow_for_stopping(Cell& cell);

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
  bool lists_statements = true;  ///< false if they were timed only for their verdicts
};

struct TargetRecord {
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
struct TaskRecord {
  std::string name;
  std::string description;
  Strings styles;                     ///< those that it can run in
  std::optional<std::string> damage;  ///< what its anomalies are, as in "lost updates"
  std::vector<SourceFile> files;
  Strings arguments;         ///< that would run it again; none for a script from standard input
  std::string indexed_task;  ///< a built-in task that does the same through an index, if any
  /// Where variants give one name to different files: those that ran these, unless it is the first.
  Strings variants;
};

/// What `pgconc watch` saw of some other load.
struct Watch {
  double elapsed_ms = 0;
  Observation observed;
  Timeline timeline;
  std::vector<Finding> findings;
};

/// In exploration.hpp, so that a change to it compiles only its users again.
struct Exploration;

struct Results {
  bool complete = false;
  Environment environment;
  std::vector<TargetRecord> targets;
  Strings axes;
  std::vector<TaskRecord> tasks;
  std::vector<Cell> cells;
  Strings notes;  ///< what a reader must know to trust the figures
  std::optional<Baseline> baseline;
  std::optional<BaselineGate> gate;
  Strings requirements;
  std::optional<PrecisionGoal> precision;
  std::vector<Anomaly> anomalies;  ///< from `pgconc anomalies`, which has no cells
  std::optional<Watch> watch;
  std::shared_ptr<Exploration> exploration;  ///< of the first task
  std::vector<std::shared_ptr<Exploration>> further_explorations;
  std::vector<Tuning> tunings;
  std::vector<LargestSustained> largest_sustained;
  bool is_assessed = false;  ///< it has its findings and answers, as every complete file does

  std::vector<const Exploration*> explorations() const;

  /// Null if the results do not describe it.
  const TaskRecord* find_task(const std::string& name) const;
  const TaskRecord* task_of(const Cell& cell) const;
};

}  // namespace pgconc::results
