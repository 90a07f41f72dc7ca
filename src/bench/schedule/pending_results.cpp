#include "pgconc/bench/bench.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/workloads/warnings.hpp"

namespace pgconc::bench {
namespace {

/// Those of -D, whether or not a task reads them.
std::set<std::string> defined_variables(const plan::Plan& plan) {
  std::set<std::string> names;
  for (const plan::PlannedCell& cell : plan.cells) {
    for (const auto& entry : cell.conditions.values()) {
      if (const std::optional<std::string> name = plan::variable_of(entry.first))
        names.insert(*name);
    }
  }
  return names;
}

std::vector<results::TaskRecord> describe_tasks(const Job& job) {
  std::vector<results::TaskRecord> tasks;
  for (std::size_t i = 0; i < job.tasks.size(); ++i) {
    results::TaskRecord task = job.tasks[i].source.describe();
    const plan::TaskEntry entry = job.tasks[i].entry(0);
    for (const std::string& style : plan::style_names()) {
      if (entry.lacks.count(plan::parse_style(style)) == 0) task.styles.push_back(style);
    }
    const auto has_name = [&](const results::TaskRecord& other) { return other.name == task.name; };
    auto same = std::find_if(tasks.begin(), tasks.end(), [&](const results::TaskRecord& other) {
      return has_name(other) && other.arguments == task.arguments;
    });
    if (same == tasks.end()) same = tasks.insert(same, task);
    if (same == std::find_if(tasks.begin(), tasks.end(), has_name)) continue;
    for (const plan::PlannedCell& cell : job.plan.cells) {
      if (cell.task == i) add_once(same->variants, cell.conditions.text(plan::variant_axis));
    }
  }
  return tasks;
}

}  // namespace

results::Cell pending_cell(const plan::PlannedCell& planned, const workloads::Task& task) {
  const plan::Load& load = planned.load;
  results::Cell cell;
  cell.conditions = planned.conditions;
  cell.task = task.source.name;
  cell.isolation = planned.conditions.text(plan::isolation_axis);
  cell.scheduler = to_text(load.scheduler);
  cell.threads = load.threads;
  cell.clients = load.clients;
  cell.connections = load.connections;
  cell.style = planned.conditions.text("style");
  cell.transport = planned.conditions.text(plan::transport_axis);
  if (task.source.driver == results::application_name) {
    // Its threads and connections are its own.
    cell.scheduler = cell.transport = results::application_name;
    cell.threads = cell.connections = 0;
  }
  cell.settings = plan::settings_of(planned.conditions);
  cell.settings.insert(task.source.settings.begin(), task.source.settings.end());
  if (load.limits.duration) {
    cell.duration_ms = to_milliseconds(*load.limits.duration);
  } else {
    cell.transactions = load.limits.transactions;
  }
  cell.warmup_ms = to_milliseconds(load.limits.warmup);
  cell.max_tries = load.limits.max_tries;
  if (load.limits.deadline) cell.deadline_ms = to_milliseconds(*load.limits.deadline);
  // A batch shares one lock and one flush among its members, so no such bound holds for it.
  if (const auto& hot = task.source.hot_rows; hot && load.style != plan::Style::batch) {
    cell.hot_rows = {hot->count > 0 ? hot->count : planned.conditions.integer("scale").value_or(1),
                     load.style == plan::Style::interactive ? hot->round_trips : 0};
  }
  if (!planned.skip_reason.empty()) {
    cell.status = results::Status::skipped;
    cell.error = planned.skip_reason;
  }
  return cell;
}

std::int64_t Job::most_connections() const {
  std::int64_t most = 0;
  for (const plan::PlannedCell& cell : plan.cells) {
    if (cell.skip_reason.empty()) most = std::max(most, cell.load.connections);
  }
  return most;
}

bool Job::slows_disk() const {
  return any_of(plan.cells,
                [](const plan::PlannedCell& cell) { return plan::slows_disk(cell.conditions); });
}

results::Results pending_results(const Job& job) {
  results::Results results;
  results.environment = describe_environment();
  results.environment.seed = job.options.seed;
  results.environment.repetitions = job.options.repetitions;
  results.axes = job.plan.axes;
  const std::set<std::string> defined = defined_variables(job.plan);
  results.tasks = describe_tasks(job);
  for (const workloads::Task& task : job.tasks) {
    for (const std::string& warning : workloads::warnings_of_text(task, defined)) {
      add_once(results.notes, warning);
    }
  }
  for (const plan::PlannedCell& cell : job.plan.cells) {
    results.cells.push_back(pending_cell(cell, job.tasks[cell.task]));
  }
  return results;
}

}  // namespace pgconc::bench
