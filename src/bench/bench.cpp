#include "pgconc/bench/bench.hpp"

#include <fmt/core.h>

#include "measure.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {
namespace {

using results::Status;

bool wants_run(const results::Cell& cell, const Options& options) {
  if (cell.status == Status::failed || cell.status == Status::skipped) return false;
  return static_cast<std::int64_t>(cell.runs.size()) < options.repetitions ||
         (options.wants_another_run && options.wants_another_run(cell));
}

void fail(results::Cell& cell, const std::string& reason) {
  cell.status = Status::failed;
  cell.error = reason;
}

/// Until its last run a cell stands as interrupted, which is what it is if pgconc dies.
void record(results::Cell& cell, const results::Measurement& measurement, const Options& options) {
  results::add_run(cell, measurement);
  const results::Counters all = measurement.run.overall();
  if (all.committed + all.rolled_back == 0 && !measurement.errors.empty()) {
    // The time that it takes to fail is no timing of the task.
    const results::ErrorCount& error = measurement.errors.front();
    fail(cell,
         fmt::format("every transaction failed: {} (SQLSTATE {})", error.message, error.sqlstate));
  } else if (const auto runs = static_cast<std::int64_t>(cell.runs.size());
             runs < options.repetitions) {
    cell.status = Status::interrupted;
    cell.error = fmt::format("stopped after {} of {}", runs, counted(options.repetitions, "run"));
  } else {
    cell.status = Status::ok;
    cell.error.reset();
  }
}

using Stage = std::vector<std::size_t>;

/// Interleaving cells of different scales would load their large table anew for every run, so
/// each further scale is a stage of its own.
std::vector<Stage> stages_of(const Job& job) {
  std::vector<Stage> stages(1);
  std::map<plan::Value, std::size_t> by_scale;
  for (std::size_t i = 0; i < job.plan.cells.size(); ++i) {
    const plan::Cell& cell = job.plan.cells[i];
    const std::size_t stage =
        job.tasks[cell.task].source.needs_accounts
            ? by_scale.emplace(cell.conditions["scale"], by_scale.size()).first->second
            : 0;
    stages.resize(std::max(stages.size(), stage + 1));
    stages[stage].push_back(i);
  }
  return stages;
}

/// False if it was cut short.
bool run_rounds(const Context& context, const Stage& stage, Listener& listener,
                results::Results& results) {
  const Options& options = context.job.options;
  for (std::int64_t round = 0, runs = 1; runs > 0; ++round) {
    runs = 0;
    for (const std::size_t i : stage) {
      results::Cell& cell = results.cells[i];
      if (!wants_run(cell, options)) continue;
      ++runs;
      listener.run_begins(results, i);
      try {
        record(cell, measure(context, context.job.plan.cells[i], round), options);
      } catch (const Interrupted&) {
        if (cell.runs.empty()) {
          cell.status = Status::interrupted;
          cell.error = "stopped during its first run";
        }
        return false;
      } catch (const db::ConnectionError& error) {
        fail(cell, error.what());
        listener.run_ended(results, i);
        return false;
      } catch (const RunError& error) {
        fail(cell, error.what());
      }
      listener.run_ended(results, i);
    }
  }
  return true;
}

/// A plan that leaves no slot for the sampler runs without it.
std::optional<Duration> sample_interval(const Job& job, Site& site, Strings& notes) {
  if (job.options.sample_interval == Duration::zero()) return Duration::zero();
  try {
    db::check_connection_slots(site.session(), job.most_connections() + 1);
    return job.options.sample_interval;
  } catch (const RunError&) {
    notes.emplace_back("Waits are not sampled: the server has no connection left for the sampler.");
    return Duration::zero();
  }
}

}  // namespace

void run(const Job& job, Site& site, const Stop& stop, Listener& listener,
         results::Results& results) {
  results.targets = {site.description()};
  results.notes.insert(results.notes.end(), site.warnings().begin(), site.warnings().end());
  engine::reserve_resources(job.most_threads(), job.most_connections(),
                            job.most_relayed_connections());
  Tables tables(job, site, stop, listener);
  db::check_connection_slots(site.session(), job.most_connections());
  observe::Observer observer(site.session(), site.target(),
                             sample_interval(job, site, results.notes), stop, results.notes);
  bool finished = true;
  for (const Stage& stage : stages_of(job)) {
    finished =
        finished && run_rounds({job, site, tables, observer, stop}, stage, listener, results);
  }
  results.complete = finished && std::none_of(results.cells.begin(), results.cells.end(),
                                              [](const results::Cell& cell) {
                                                return cell.status == Status::failed;
                                              });
  if (!job.options.keep_schema && !site.description().throwaway)
    tables.remove(site.session(), results.notes);
}

}  // namespace pgconc::bench
