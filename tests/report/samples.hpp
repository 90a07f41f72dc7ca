#pragma once

#include <functional>

#include "pgconc/plan/plan.hpp"
#include "pgconc/results/results.hpp"

/// Results as a run would leave them, with figures that a test chooses.
namespace pgconc::report {

using Axes = std::map<std::string, std::vector<plan::AxisValue>>;

inline std::vector<plan::AxisValue> counts(std::initializer_list<std::int64_t> values) {
  return {values.begin(), values.end()};
}

/// Every task reads `rows`, but one named "insert".
inline plan::Product product_of(const Strings& tasks, Axes axes, std::string variant = {}) {
  plan::Product product{std::move(variant), {}, std::move(axes)};
  for (const std::string& task : tasks) {
    product.tasks.push_back({task});
    if (task != "insert") product.tasks.back().variables = {"rows", "n"};
  }
  return product;
}

/// Pending cells.
inline results::Results planned(const std::vector<plan::Product>& products) {
  const plan::Plan plan = plan::expand(products, 2);
  results::Results results;
  results.environment.repetitions = 3;
  results.targets = {{"local", true, "15.18", true, 0.4}};
  results.axes = plan.axes;
  for (const plan::PlannedCell& wanted : plan.cells) {
    results::Cell& cell = results.cells.emplace_back();
    cell.conditions = wanted.conditions;
    cell.task = wanted.conditions.text("task");
    cell.isolation = wanted.conditions.text("isolation");
    cell.scheduler = to_text(wanted.load.scheduler);
    cell.threads = wanted.load.threads;
    cell.clients = wanted.load.clients;
    cell.connections = wanted.load.connections;
    if (const std::optional<Duration> duration = wanted.load.limits.duration) {
      cell.duration_ms = to_milliseconds(*duration);
    } else {
      cell.transactions = 1;
    }
  }
  return results;
}

/// A run in which every client commits once, and waits for all of it.
inline results::Measurement measurement_of(const results::Cell& cell, double elapsed_ms) {
  results::Measurement measurement;
  measurement.run.elapsed_ms = elapsed_ms;
  measurement.run.committed = cell.clients;
  measurement.run.tps = static_cast<double>(cell.clients) * 1000 / elapsed_ms;
  measurement.histograms.latency.record(from_seconds(elapsed_ms / 1000));
  measurement.run.latency_ms = results::percentiles_of(measurement.histograms.latency);
  measurement.checks = {{"rows equal commits"}};
  return measurement;
}

/// A millisecond a client, and three times that at serializable.
inline double usual_time(const results::Cell& cell) {
  return static_cast<double>(cell.clients) * (cell.isolation == "serializable" ? 3 : 1);
}

/// Three runs of each cell: its time, and 2% to either side, for an interval of ± 4.97%.
inline results::Results measured(
    const std::vector<plan::Product>& products,
    const std::function<double(const results::Cell&)>& time_of = usual_time) {
  results::Results results = planned(products);
  results.complete = true;
  for (results::Cell& cell : results.cells) {
    for (const double factor : {0.98, 1.0, 1.02}) {
      add_run(cell, measurement_of(cell, factor * time_of(cell)));
    }
    cell.status = results::Status::ok;
  }
  return results;
}

}  // namespace pgconc::report
