#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "pgconc/base/random.hpp"
#include "pgconc/plan/plan.hpp"
#include "pgconc/results/results.hpp"

/// Made-up results for the tests of `analysis/`.
namespace pgconc::analysis::samples {

using Throughputs = std::vector<double>;
using Axes = plan::Conditions::Map;

/// About 1% apart, around `tps`.
inline Throughputs steady(double tps) {
  return {tps * 0.99, tps, tps * 1.01, tps * 0.995, tps * 1.005};
}

/// Normal, by Box and Muller: the standard library's distributions differ between vendors.
inline Throughputs noisy(Random& random, double tps, double noise, std::size_t runs) {
  Throughputs values(runs);
  for (double& value : values) {
    const double radius = std::sqrt(-2 * std::log(1 - random.fraction()));
    value = tps * (1 + noise * radius * std::cos(2 * M_PI * random.fraction()));
  }
  return values;
}

/// A finished cell whose runs took a second each.
inline results::Cell cell(const std::string& task, const Throughputs& throughputs,
                          const Axes& axes = {}) {
  results::Cell made;
  made.task = task;
  made.conditions.set(plan::task_axis, task);
  for (const auto& [axis, value] : axes) made.conditions.set(axis, value);
  made.connections = made.conditions.integer("connections").value_or(10);
  made.status = results::Status::ok;
  for (const double tps : throughputs) {
    results::Run& run = made.runs.emplace_back();
    run.elapsed_ms = 1000;
    run.tps = tps;
    run.committed = std::llround(tps);
    made.summary += run;
  }
  return made;
}

/// A script or a statement that took these times, `count` times in each run.
inline results::Part part(const std::string& name, const std::vector<double>& times_ms,
                          std::int64_t count = 1000) {
  results::Part made;
  made.name = name;
  for (const double time : times_ms) {
    made.latency.record(from_seconds(time / 1000), count);
    made.of_cell.runs.push_back({count, time, time});
  }
  return made;
}

/// Kept apart from `cell`, since an interval is slow to work out thousands of times.
inline results::Cell summarized(results::Cell made) {
  made.summary.tps = results::estimate(made.tps_of_runs());
  return made;
}

/// Its runs were in the rounds from `first` on.
inline results::Cell in_rounds(results::Cell made, std::int64_t first = 0) {
  for (results::Run& run : made.runs) run.round = first++;
  return made;
}

/// Each run fails so many transactions besides those that it commits.
inline results::Cell failing(results::Cell made, std::int64_t count) {
  for (results::Run& run : made.runs) {
    run.failed += count;
    made.summary.failed += count;
  }
  return made;
}

inline results::Cell ended(results::Cell made, results::Status status) {
  made.status = status;
  return made;
}

inline results::Cell with_failed_check(results::Cell made) {
  made.checks.push_back({"balance", false, ""});
  return made;
}

inline results::Results results_of(std::vector<results::Cell> cells) {
  results::Results made;
  made.cells = std::move(cells);
  std::vector<const plan::Conditions*> conditions;
  conditions.reserve(made.cells.size());
  for (const results::Cell& each : made.cells) conditions.push_back(&each.conditions);
  made.axes = plan::varying_axes(conditions);
  return made;
}

}  // namespace pgconc::analysis::samples
