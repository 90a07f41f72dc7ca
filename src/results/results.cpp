#include "pgconc/results/results.hpp"

#include <algorithm>

namespace pgconc::results {
namespace {

Summary summarize(const Cell& cell) {
  Summary summary;
  std::vector<double> elapsed;
  for (const Run& run : cell.runs) {
    summary += run;
    summary.add(run);
    if (run.anomalies) summary.anomalies = summary.anomalies.value_or(0) + *run.anomalies;
    elapsed.push_back(run.elapsed_ms);
  }
  summary.elapsed_ms = estimate(elapsed);
  summary.tps = estimate(cell.tps_of_runs());
  summary.latency_ms = percentiles_of(cell.histograms.latency);
  summary.service_ms = percentiles_of(cell.histograms.service);
  summary.pool_wait_ms = percentiles_of(cell.histograms.pool_wait);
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

Counters& Counters::operator+=(const Counters& other) {
  committed += other.committed;
  rolled_back += other.rolled_back;
  failed += other.failed;
  unknown += other.unknown;
  retries += other.retries;
  retries_by_cause.concurrent_update += other.retries_by_cause.concurrent_update;
  retries_by_cause.dependency += other.retries_by_cause.dependency;
  retries_by_cause.deadlock += other.retries_by_cause.deadlock;
  return *this;
}

void Incidents::add(const Incidents& other) {
  cancelled += other.cancelled;
  backlog += other.backlog;
  waiting += other.waiting;
  never_ran += other.never_ran;
  partly_committed += other.partly_committed;
  unreplicated += other.unreplicated;
}

std::optional<Percentiles> percentiles_of(const Histogram& histogram) {
  if (histogram.empty()) return std::nullopt;
  const auto at = [&](double fraction) { return to_milliseconds(histogram.percentile(fraction)); };
  return Percentiles{
      at(0), at(0.5), at(0.9), at(0.99), at(0.999), at(1), to_milliseconds(histogram.mean())};
}

void Histograms::merge(const Histograms& other) {
  latency.merge(other.latency);
  service.merge(other.service);
  pool_wait.merge(other.pool_wait);
}

Counters Run::overall() const {
  Counters all = warmup;
  all += *this;
  all += drain;
  return all;
}

std::string_view to_text(Status status) {
  constexpr std::string_view names[] = {"pending", "ok", "failed", "interrupted", "skipped"};
  return names[static_cast<std::size_t>(status)];
}

std::string_view to_text(Verdict verdict) {
  constexpr std::string_view names[] = {"faster",       "slower", "no_clear_change",
                                        "too_few_runs", "broken", "not_compared"};
  return names[static_cast<std::size_t>(verdict)];
}

plan::Value Cell::condition(std::string_view axis) const {
  const plan::Value& requested = conditions[axis];
  if (plan::is_null(requested) && axis == plan::task_axis) return task;
  if (plan::is_null(requested) && axis == plan::isolation_axis) return isolation;
  return requested;
}

const Task* Results::find_task(const std::string& name) const {
  for (const Task& task : tasks) {
    if (task.name == name) return &task;
  }
  return nullptr;
}

bool Cell::checks_pass() const {
  return std::all_of(checks.begin(), checks.end(), [](const Check& check) { return check.ok; });
}

std::vector<double> Cell::tps_of_runs() const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Run& run : runs) values.push_back(run.tps);
  return values;
}

void Measurement::merge(const Measurement& share) {
  run += share.run;
  run.add(share.run);
  run.warmup += share.run.warmup;
  run.drain += share.run.drain;
  histograms.merge(share.histograms);
  merge_errors(errors, share.errors);
  merge_parts(scripts, share.scripts);
  merge_parts(statements, share.statements);
  series.merge(share.series);
  for (const std::string& note : share.notes) add_once(notes, note);
}

void Measurement::conclude(Duration elapsed) {
  run.elapsed_ms = to_milliseconds(elapsed);
  run.tps = run.committed == 0 ? 0 : static_cast<double>(run.committed) / to_seconds(elapsed);
  run.latency_ms = percentiles_of(histograms.latency);
  run.series = series.points(elapsed);
}

void add_run(Cell& cell, const Measurement& measurement) {
  if (cell.runs.empty()) {
    cell.observed = measurement.run.observed;
  } else {
    cell.observed += measurement.run.observed;
  }
  cell.runs.push_back(measurement.run);
  cell.histograms.merge(measurement.histograms);
  merge_errors(cell.errors, measurement.errors);
  merge_parts(cell.scripts, measurement.scripts);
  merge_parts(cell.statements, measurement.statements);
  merge_checks(cell.checks, measurement.checks);
  for (const std::string& note : measurement.notes) add_once(cell.notes, note);
  cell.summary = summarize(cell);
  cell.rtt_ms = mean_over(cell.runs, &Run::rtt_ms);
  cell.relay_lag_ms = mean_over(cell.runs, &Run::relay_lag_ms);
  cell.flush_ms = mean_over(cell.runs, &Run::flush_ms);
}

void merge_errors(std::vector<ErrorCount>& into, const std::vector<ErrorCount>& from) {
  for (const ErrorCount& error : from) {
    const auto same = std::find_if(into.begin(), into.end(), [&](const ErrorCount& known) {
      return known.sqlstate == error.sqlstate;
    });
    if (same == into.end()) {
      into.push_back(error);
    } else {
      same->count += error.count;
    }
  }
  std::stable_sort(into.begin(), into.end(),
                   [](const ErrorCount& a, const ErrorCount& b) { return a.count > b.count; });
}

void merge_parts(std::vector<Part>& into, const std::vector<Part>& from) {
  if (into.size() < from.size()) into.resize(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (into[i].name.empty()) into[i].name = from[i].name;
    into[i] += from[i];
    into[i].latency.merge(from[i].latency);
  }
}

}  // namespace pgconc::results
