#include "tidy.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/tidy_table.hpp"
#include "../model/value_formats.hpp"
#include "../sections/durability.hpp"
#include "../sections/sections.hpp"
#include "pgconc/analysis/reading.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Percentiles;

/// The declared ones are always there, so that the columns do not change from one run to the next.
Strings all_axes(const Matrix& matrix) {
  Strings axes;
  for (const plan::Axis& axis : plan::axes()) axes.emplace_back(axis.name);
  for (const Cell* cell : matrix.cells) {
    for (const auto& condition : cell->conditions.values()) add_once(axes, condition.first);
  }
  return axes;
}

/// As in effect where the cell says so, and otherwise as requested.
void add_conditions(TidyTable& table, const Cell& cell, const Strings& axes) {
  table.text("task", cell.task);
  table.text("isolation", cell.isolation);
  table.text("scheduler", cell.scheduler);
  table.count("threads", cell.threads);
  table.count("clients", cell.clients);
  table.count("connections", cell.connections);
  table.text("style", cell.style);
  table.text(plan::transport_axis, cell.transport);
  for (const std::string& axis : axes) table.add(axis, value_field(cell.conditions[axis]), false);
  table.text("settings", describe_settings(cell.settings));
  table.count("transactions", cell.transactions);
  table.number("duration_ms", cell.duration_ms);
  table.text("status", std::string(to_text(cell.status)));
  table.text("checks", cell.checks.empty() ? "" : cell.checks_pass() ? "ok" : "failed");
}

void add_percentiles(TidyTable& table, std::string_view name,
                     const std::optional<Percentiles>& percentiles) {
  Percentiles::fields([&](const char* key, auto member) {
    table.number(fmt::format("{}_{}", name, key), figure_of(percentiles, member));
  });
}

/// Of a run or a summary. Where nothing ran they are empty, which is not zero.
template <typename Outcome>
void add_counters(TidyTable& table, const Outcome& outcome, bool ran) {
  const auto add = [&](std::string_view name, std::optional<std::int64_t> count) {
    table.count(name, ran ? count : std::nullopt);
  };
  add("committed", outcome.committed);
  add("rolled_back", outcome.rolled_back);
  add("failed", outcome.failed);
  add("unknown", outcome.unknown);
  add("retries", outcome.retries);
  add("retries_concurrent_update", outcome.retries_by_cause.concurrent_update);
  add("retries_dependency", outcome.retries_by_cause.dependency);
  add("retries_deadlock", outcome.retries_by_cause.deadlock);
  add("retries_recovery", outcome.retries_by_cause.recovery);
  add("conflicted", outcome.conflicted);
  add("cancelled", outcome.cancelled);
  add("backlog", outcome.backlog);
  add("anomalies", outcome.anomalies);
  const results::Incidents& incidents = outcome;
  results::Incidents::fields(
      [&](const char* key, auto member, auto /*rule*/) { add(key, incidents.*member); });
}

std::string error_counts(const Cell& cell) {
  Strings counts;
  for (const auto& error : cell.errors) {
    counts.push_back(fmt::format("{}:{}", error.sqlstate, error.count));
  }
  return join(counts, " ");
}

}  // namespace

Table tidy_cells(const Matrix& matrix) {
  const std::vector<const SectionKind*> kinds = sections_of(matrix);
  const Strings axes = all_axes(matrix);
  TidyTable table;
  for (const Cell* cell : matrix.cells) {
    const results::Summary& summary = cell->summary;
    table.start_row();
    add_conditions(table, *cell, axes);
    table.count("runs", static_cast<std::int64_t>(cell->runs.size()));
    table.estimate("elapsed_ms", summary.elapsed_ms);
    table.estimate("tps", summary.tps);
    add_percentiles(table, "latency_ms", summary.latency_ms);
    add_percentiles(table, "service_ms", summary.service_ms);
    add_percentiles(table, "pool_wait_ms", summary.pool_wait_ms);
    add_percentiles(table, "connect_ms", summary.connect_ms);
    add_counters(table, summary, !cell->runs.empty());
    table.number("rtt_ms", cell->rtt_ms);
    table.number("flush_ms", cell->flush_ms);
    table.text("errors", error_counts(*cell));
    table.text("error", cell->error.value_or(""));
    table.number("flushes_per_s", analysis::flushes_a_second(*cell));
    table.number("commits_per_flush", analysis::commits_a_flush(*cell));
    table.number("replay_lag_ms", replay_lag_field(*cell).number);
    table.text("could_lose", cell->could_lose);
    for (const SectionKind* kind : kinds) {
      if (kind->cell_columns != nullptr) kind->cell_columns(table, matrix.results, *cell);
    }
    Strings reasons;
    for (const results::Gap& gap : cell->untested) reasons.push_back(gap.reason);
    table.text("untested", join(reasons, ". "));
  }
  return table.finish();
}

Table tidy_runs(const Matrix& matrix) {
  const std::vector<const SectionKind*> kinds = sections_of(matrix);
  const Strings axes = all_axes(matrix);
  TidyTable table;
  for (const Cell* cell : matrix.cells) {
    std::int64_t number = 0;
    for (const results::Run& run : cell->runs) {
      table.start_row();
      add_conditions(table, *cell, axes);
      table.count("run", ++number);
      table.number("elapsed_ms", run.elapsed_ms);
      table.number("tps", run.tps);
      add_percentiles(table, "latency_ms", run.latency_ms);
      add_counters(table, run, true);
      table.number("client_cpu_us", run.client_cpu_us);
      table.number("rtt_ms", run.rtt_ms);
      table.number("flush_ms", run.flush_ms);
      for (const SectionKind* kind : kinds) {
        if (kind->run_columns != nullptr) kind->run_columns(table, run);
      }
    }
  }
  return table.finish();
}

}  // namespace pgconc::report
