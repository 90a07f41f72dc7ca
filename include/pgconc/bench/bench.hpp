#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pgconc/bench/load_processes.hpp"
#include "pgconc/bench/strategy.hpp"
#include "pgconc/bench/transaction_log.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/workloads/event_script.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::bench {

struct Options {
  std::int64_t repetitions = 3;
  /// Asked once, after the warning that the job will change the user's own tables. None is a yes.
  std::function<bool()> confirm_writes;
  std::int64_t seed = 0;
  std::string schema = "pgconc";
  bool schema_was_named = false;  ///< it is then on the search path of scripts with no set-up too
  bool keep_schema = false;
  bool private_copy = false;  ///< each run has a database of its own, where nothing is the user's
  bool per_statement = false;
  bool measures_stalls = false;  ///< also in a run with no event
  bool plays_alone = false;      ///< after a cell's first run, for plans and the causes of retries
  std::optional<Duration> time_with_spare_rounds;  ///< if the strategy adds any
  bool watches_machine = false;                    ///< for the CPU time that other processes take
  std::optional<Duration> sample_interval;         ///< none to suit each run; zero for no sampling
  std::optional<TransactionLogOptions> log;
  bool keeps_servers_level = false;  ///< each cell's level is the default anyway, so none is set
  bool offers_copy = true;           ///< warnings may advise --copy-from
  bool needs_standbys = true;        ///< a standby that is missing, or is lost, fails the cell
};

/// Everything that is to be measured.
struct Job {
  std::vector<workloads::Task> tasks;
  std::map<std::string, workloads::EventScript> event_scripts;  ///< by `plan::PlannedEvent::what`
  plan::Plan plan;
  Options options;
  std::unique_ptr<Strategy> strategy = std::make_unique<Strategy>();
  LoadProcesses* processes = nullptr;  ///< outlives the job

  /// Of the cells that will run.
  std::int64_t most_connections() const;
  bool slows_disk() const;
  /// Whether a cell may get more runs than `Options::repetitions`.
  bool is_open_ended() const {
    return strategy->most_runs(options.repetitions) > options.repetitions;
  }
};

/// Told of progress, on the thread that called `run`.
class Listener {
 public:
  virtual ~Listener() = default;
  /// These cells are to have so many runs in all, at least. They may be new to the plan.
  virtual void runs_planned(const std::map<std::size_t, std::int64_t>& /*goals*/) {}
  virtual void run_begins(const results::Results& results, std::size_t cell) = 0;
  /// For the transactions of this process in the run that has begun; null for none.
  virtual engine::TransactionObserver* transaction_observer() { return nullptr; }
  /// How often it wants `run_goes_on`; nothing for never.
  virtual std::optional<Duration> progress_interval() const = 0;
  /// While the clock runs, so it must be quick. The figures are those of this process alone.
  virtual void run_goes_on(const results::LiveFigures& figures) = 0;
  /// A large table is being loaded for the run; `done` rises from 0 to 1.
  virtual void loading(const std::string& /*what*/, double /*done*/) {}
  /// The final checks of a task's large tables begin.
  virtual void checking(const std::string& /*task*/) {}
  /// What the user should know at once. The same text is shown only once.
  virtual void warn(const std::string& text) = 0;
  /// The cell has one more run, or has failed. `results` is whole and could be saved as it is.
  virtual void run_ended(const results::Results& results, std::size_t cell) = 0;
};

results::Cell pending_cell(const plan::PlannedCell& planned, const workloads::Task& task);

/// The results of a job before any run: each cell is pending or skipped.
results::Results pending_results(const Job& job);

/// The warnings that a run on this target would begin with. It changes nothing, and goes by the
/// names in the files if it cannot reach the server.
Strings warnings_for_dry_run(const Job& job, const site::ServerOptions& server);

/// Fills pending results. Each round gives every cell one run, so that drift hits all alike.
/// A search adds cells to both `job` and `results`.
///
/// Throws `RunError` or `UsageError` only before anything is measured. Later failures, and a stop,
/// are recorded in `results`, which keep every finished run.
void run(Job& job, site::ServersUnderTest& servers, const Stop& stop, Listener& listener,
         results::Results& results);

}  // namespace pgconc::bench
