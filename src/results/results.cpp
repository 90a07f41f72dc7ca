#include "pgconc/results/results.hpp"

#include "pgconc/base/collect.hpp"
#include "pgconc/results/intervals.hpp"

namespace pgconc::results {
namespace {

Summary summarize(const Cell& cell) {
  Summary summary;
  double timed = 0;
  for (const Run& run : cell.runs) {
    summary += run;
    summary.stall_ms = std::max(summary.stall_ms, run.stall_ms);
    if (const auto ended = static_cast<double>(run.ended() + run.drain.ended());
        run.pooler_wait_ms && ended > 0) {
      const double mean = summary.pooler_wait_ms.value_or(0);
      timed += ended;
      summary.pooler_wait_ms = mean + (*run.pooler_wait_ms - mean) * ended / timed;
    }
    merge<Incidents>(summary, run);
    if (run.anomalies) summary.anomalies = summary.anomalies.value_or(0) + *run.anomalies;
    if (run.ledger) summary.lost_commits = summary.lost_commits.value_or(0) + run.ledger->lost;
  }
  const double tail = tail_of_intervals(cell);
  summary.elapsed_ms = estimate(mapped(cell.runs, &Run::elapsed_ms), tail);
  summary.tps = estimate(cell.tps_of_runs(), tail);
  summary.latency_ms = percentiles_of(cell.histograms.latency);
  summary.service_ms = percentiles_of(cell.histograms.service);
  summary.pool_wait_ms = percentiles_of(cell.histograms.pool_wait);
  summary.connect_ms = percentiles_of(cell.histograms.connect);
  return summary;
}

/// Every run makes the same checks in the same order, and names need not be unique.
void merge_checks(std::vector<Check>& into, const std::vector<Check>& from) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (i == into.size()) into.push_back({from[i].name});
    const std::int64_t failed_runs = into[i].failed_runs + (from[i].ok ? 0 : 1);
    // A run that passed does not settle what an earlier one left undecided.
    if (into[i].ok && (into[i].detail.empty() || !from[i].ok)) into[i] = from[i];
    into[i].failed_runs = failed_runs;
  }
}

void add_parts(std::vector<Part>& into, const std::vector<Part>& from) {
  add(into, from);
  for (std::size_t i = 0; i < from.size(); ++i) {
    PartRun& run = into[i].of_cell.runs.emplace_back(PartRun{from[i].latency.count()});
    if (const auto times = percentiles_of(from[i].latency))
      run = {run.count, times->p50, times->p99};
  }
}

/// Of the runs that have the figure.
std::optional<double> mean_over(const std::vector<Run>& runs, std::optional<double> Run::*figure) {
  double sum = 0;
  int count = 0;
  for (const Run& run : runs) {
    sum += (run.*figure).value_or(0);
    count += run.*figure ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

std::string_view to_text(Status status) {
  constexpr std::string_view names[] = {"pending", "ok", "failed", "interrupted", "skipped"};
  return names[static_cast<std::size_t>(status)];
}

std::string_view to_text(Verdict verdict) {
  constexpr std::string_view names[] = {"faster",       "slower", "no_clear_change",
                                        "too_few_runs", "broken", "not_compared"};
  return names[static_cast<std::size_t>(verdict)];
}

plan::AxisValue Cell::condition(std::string_view axis) const {
  const plan::AxisValue& requested = conditions[axis];
  if (plan::is_null(requested) && axis == plan::task_axis) return task;
  if (plan::is_null(requested) && axis == plan::isolation_axis) return isolation;
  return requested;
}

std::vector<const Exploration*> Results::explorations() const {
  std::vector<const Exploration*> all;
  if (exploration) all.push_back(exploration.get());
  for (const auto& each : further_explorations) {
    if (each) all.push_back(each.get());
  }
  return all;
}

const TaskRecord* Results::find_task(const std::string& name) const {
  return first_where(tasks, [&](const TaskRecord& task) { return task.name == name; });
}

const TaskRecord* Results::task_of(const Cell& cell) const {
  for (const TaskRecord& task : tasks) {
    if (task.name == cell.task && contains(task.variants, cell.conditions.text(plan::variant_axis)))
      return &task;
  }
  return find_task(cell.task);
}

bool Cell::checks_pass() const {
  return all_of(checks, [](const Check& check) { return check.ok; });
}

std::vector<double> Cell::tps_of_runs() const {
  return mapped(runs, &Run::tps);
}

void add_run(Cell& cell, const Measurement& measurement) {
  if (cell.runs.empty()) {
    cell.observed = measurement.run.observed;
  } else {
    cell.observed += measurement.run.observed;
  }
  cell.runs.push_back(measurement.run);
  Strings transports;
  for (const Run& run : cell.runs) add(transports, run.transports);
  std::sort(transports.begin(), transports.end());
  if (!transports.empty()) cell.transport = join(transports, "+");
  merge(cell.histograms, measurement.histograms);
  add(cell.errors, measurement.errors);
  add_parts(cell.scripts, measurement.scripts);
  add_parts(cell.statements, measurement.statements);
  add(cell.row_counts, measurement.row_counts);
  merge_checks(cell.checks, measurement.checks);
  add(cell.notes, measurement.notes);
  cell.summary = summarize(cell);
  cell.rtt_ms = mean_over(cell.runs, &Run::rtt_ms);
  cell.relay_lag_ms = mean_over(cell.runs, &Run::relay_lag_ms);
  cell.flush_ms = mean_over(cell.runs, &Run::flush_ms);
}

void allow_for_stopping(Cell& cell) {
  cell.stops_when_precise = true;
  cell.summary = summarize(cell);
}

}  // namespace pgconc::results
