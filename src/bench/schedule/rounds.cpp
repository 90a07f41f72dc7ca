#include "rounds.hpp"

#include <fmt/core.h>

#include "../run/measure.hpp"
#include "../solo/solo.hpp"

namespace pgconc::bench {
namespace {

using results::Status;

void fail(results::Cell& cell, const std::string& reason) {
  cell.status = Status::failed;
  cell.error = reason;
}

/// It did not come back in time, and each of its other cells would wait as long.
bool is_gone(const PreparedServer& prepared) {
  return prepared.server.session().is_given_up() ||
         prepared.database->admin.session().is_given_up();
}

/// Empty if a transaction completed after the warm-up, or none was due.
std::string why_nothing_completed(const results::Measurement& measurement) {
  const results::Run& run = measurement.run;
  results::Counters measured = run.drain;
  measured += run;
  if (measured.committed + measured.rolled_back > 0) return {};
  const bool warmed_up = run.warmup.committed + run.warmup.rolled_back > 0;
  const char* const when = warmed_up ? " after the warm-up" : "";
  if (run.cancelled > 0 && run.cancelled == measured.ended()) {
    return fmt::format(
        "every transaction{} was cancelled: {} had not finished when --duration and its grace "
        "period were over",
        when, with_commas(run.cancelled));
  }
  if (!measurement.errors.empty() && (measured.ended() > 0 || !warmed_up)) {
    const results::ErrorCount& error = measurement.errors.front();
    return fmt::format("every transaction{} failed: {} (SQLSTATE {})", when, error.message,
                       error.sqlstate);
  }
  if (measured.ended() + run.backlog + run.waiting == 0) return {};
  return fmt::format("no transaction{} is known to have committed", when);
}

/// Until its last run a cell stands as interrupted, which is what it is if pgconc dies.
void record(results::Cell& cell, const results::Measurement& measurement, std::int64_t goal) {
  results::add_run(cell, measurement);
  if (const Strings& ended = measurement.ended_clients; !ended.empty()) {
    // The rest of the run had fewer clients than the cell says.
    fail(cell, fmt::format("{} ended at an error, such as {}", counted(ended.size(), "client"),
                           ended[0]));
  } else if (const std::string reason = why_nothing_completed(measurement); !reason.empty()) {
    // The time that it takes to fail is no timing of the task.
    fail(cell, reason);
  } else if (const auto runs = static_cast<std::int64_t>(cell.runs.size()); runs < goal) {
    cell.status = Status::interrupted;
    cell.error = fmt::format("stopped after {} of {}", runs, counted(goal, "run"));
  } else {
    cell.status = Status::ok;
    cell.error.reset();
  }
}

}  // namespace

PreparedServer& Rounds::server_of(const plan::Conditions& conditions) const {
  return *first_where(
      servers_, [&](const PreparedServer& prepared) { return prepared.server.serves(conditions); });
}

bool Rounds::wants_run(const results::Cell& cell, std::int64_t goal) const {
  if (cell.status == Status::failed || cell.status == Status::skipped) return false;
  if (is_gone(server_of(cell.conditions))) return false;
  return static_cast<std::int64_t>(cell.runs.size()) < goal || job_.strategy->wants_extra_run(cell);
}

bool Rounds::may_repeat(std::size_t index) const {
  const results::Cell& cell = results_.cells[index];
  return cell.status == Status::ok && cell.checks_pass() && writing_.count(index) == 0 &&
         plan::events_of(cell.conditions).empty() && !is_gone(server_of(cell.conditions));
}

void Rounds::play_alone(std::size_t index, const db::Target& target) {
  results::Cell& cell = results_.cells[index];
  const plan::PlannedCell& planned = job_.plan.cells[index];
  const workloads::Task& task = job_.tasks[planned.task];
  const PreparedServer& prepared = server_of(cell.conditions);
  site::ServerUnderTest& server = prepared.server;
  // The causes of a built-in task's retries are known, unless it is a mix.
  const bool is_known = task.source.built_in && !job_.options.per_statement;
  const bool wants_plans = cell.runs.size() == 1 && !is_known;
  const bool wants_causes = cell.status == Status::ok && explained_.count(index) == 0 &&
                            has_conflicts_to_explain(cell) &&
                            (!is_known || task.scripts.size() > 1);
  // An event may have changed the tables, and a pooler's backends must be left as they are.
  if ((!wants_plans && !wants_causes) || !task.source.driver.empty() ||
      task.styled.count(planned.load.style) > 0 || !plan::events_of(cell.conditions).empty() ||
      target.pooling() != pq::Pooling::none)
    return;
  const bool is_copy = job_.options.private_copy;
  const bool is_throwaway = server.cluster() != nullptr;
  const SoloSubject subject{
      task,
      planned,
      target,
      {is_throwaway, is_throwaway || is_copy, is_copy, job_.options.schema,
       is_throwaway || is_copy ? Strings() : prepared.database->tables.objects_of(task)},
      prepared.database->admin.session(),
      stop_};
  if (wants_plans) take_plans(subject, cell);
  if (wants_causes) explain_conflicts(subject, results_.cells[*explained_.insert(index).first]);
}

/// False if no more can run.
bool Rounds::run_once(std::size_t index, std::int64_t goal) {
  results::Cell& cell = results_.cells[index];
  listener_.run_begins(results_, index);
  try {
    const Context context{job_, server_of(cell.conditions), stop_, listener_, results_.notes};
    const TimePoint start = Clock::now();
    Measured measured = measure(context, job_.plan.cells[index], cell);
    times_[index] = Clock::now() - start;
    if (context.prepared.database->tables.guard().load_may_write()) writing_.insert(index);
    cell.stops_when_precise = cell.stops_when_precise || job_.strategy->stops_when_precise();
    measured.measurement.run.round = round_;
    for (const auto& [name, value] : measured.settings) cell.settings[name] = value;
    record(cell, measured.measurement, goal);
    if (job_.tasks[job_.plan.cells[index].task].final_check) unchecked_.insert(index);
    if (job_.options.plays_alone && cell.status != Status::failed)
      play_alone(index, measured.target);
  } catch (const Interrupted&) {
    if (cell.runs.empty()) {
      cell.status = Status::interrupted;
      cell.error = "stopped during its first run";
    }
    return false;
  } catch (const RunError& error) {
    fail(cell, error.what());
  }
  listener_.run_ended(results_, index);
  const std::string ending = job_.processes->ending();
  if (!ending.empty() && cell.error != ending) {
    results_.notes.push_back(fmt::format("The job ended early, since {}.", ending));
  }
  return ending.empty();
}

bool Strategy::run(Job& job, const std::vector<std::size_t>& cells, Rounds& rounds,
                   results::Results& /*results*/) const {
  return rounds.run(cells, job.options.repetitions);
}

bool Rounds::run(const std::vector<std::size_t>& cells, std::int64_t runs) {
  std::map<std::size_t, std::int64_t> goals;
  for (const std::size_t index : cells) {
    goals[index] = static_cast<std::int64_t>(results_.cells[index].runs.size()) + runs;
  }
  listener_.runs_planned(goals);
  for (bool any = true; std::exchange(any, false);) {
    for (const std::size_t index : run_order(job_, cells, round_)) {
      if (!wants_run(results_.cells[index], goals[index])) continue;
      any = true;
      if (!run_once(index, goals[index])) return false;
    }
    if (any) ++round_;
  }
  return cells.empty() || !all_of(cells, [&](std::size_t index) {
           return is_gone(server_of(results_.cells[index].conditions));
         });
}

bool Rounds::check_large_tables(bool finished) {
  std::map<std::pair<const SharedDatabase*, std::string>, std::vector<results::Check>> made;
  try {
    for (; finished && !unchecked_.empty(); unchecked_.erase(unchecked_.begin())) {
      results::Cell& cell = results_.cells[*unchecked_.begin()];
      const workloads::Task& task = job_.tasks[job_.plan.cells[*unchecked_.begin()].task];
      SharedDatabase& database = *server_of(cell.conditions).database;
      auto& checks = made[{&database, cell.task}];
      if (checks.empty()) {
        listener_.checking(cell.task);
        database.admin.session().recover();
        checks = workloads::run_final_checks(
            database.admin.session(), task,
            {workloads::variables_of(cell.conditions), {}, "", database.tables.settings_for(task)});
      }
      cell.checks.insert(cell.checks.end(), checks.begin(), checks.end());
    }
  } catch (const Interrupted&) {
    finished = false;
  } catch (const RunError& error) {
    results_.notes.push_back(fmt::format("The final checks broke off: {}.", error.what()));
    finished = false;
  }
  if (!unchecked_.empty()) {
    add_once(results_.notes, std::string("The checks that follow the last run were not made."));
  }
  return finished;
}

}  // namespace pgconc::bench
