// Tables for programs and pivot tables.

#include <fmt/core.h>

#include "../sections/sections.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/results/exploration.hpp"
#include "views.hpp"

namespace pgconc::report {
namespace {

using results::Percentiles;
using results::Run;

/// What was not measured is empty.
class TidyTable : public TableBuilder {
 public:
  TidyTable() { unmeasured_ = {}; }

  void estimate(const std::string& name, const std::optional<results::Estimate>& given) {
    const results::Estimate known = given.value_or(results::Estimate());
    number(name + "_mean", figure_of(given, &results::Estimate::mean));
    number(name + "_stddev", known.stddev);
    interval(name, known.ci95);
  }

  void percentiles(std::string_view name, const std::optional<Percentiles>& given) {
    Percentiles::fields([&](const char* key, auto member) {
      number(fmt::format("{}_{}", name, key), figure_of(given, member));
    });
  }

  void change(const std::string& prefix, const std::optional<results::Change>& given) {
    const results::Change known = given.value_or(results::Change());
    number(prefix + "ratio", known.ratio);
    interval(prefix + "ratio", known.ci95);
    number(prefix + "p", known.p);
    number(prefix + "detectable", known.detectable);
    text(prefix + "verdict", given ? std::string(to_text(known.verdict)) : "");
    text(prefix + "remark", known.remark);
  }

  void requested(const Cell& cell, const Strings& axes) {
    for (const std::string& axis : axes) text(axis, value_field(cell.conditions[axis]));
  }

 private:
  void interval(const std::string& name, const std::optional<results::Interval>& ci95) {
    number(name + "_ci95_low", figure_of(ci95, &results::Interval::low));
    number(name + "_ci95_high", figure_of(ci95, &results::Interval::high));
  }
};

/// The declared ones are always there, so that the columns do not change from one run to the next.
Strings with_declared_axes(const Strings& others) {
  Strings axes = only_task;
  for (const plan::Axis& axis : plan::axes()) axes.emplace_back(axis.name);
  results::add(axes, others);
  return axes;
}

/// Those that `add_conditions` does not give as in effect.
Strings requested_axes(const Matrix& matrix) {
  Strings axes;
  for (const Cell* cell : matrix.cells) {
    for (const auto& condition : cell->conditions.values()) add_once(axes, condition.first);
  }
  return without_axes(with_declared_axes(axes), {"task", "isolation", "scheduler", "threads",
                                                 "clients", "connections", "style", "transport"});
}

void add_conditions(TidyTable& table, const Cell& cell, const Strings& axes) {
  table.label("task", cell.task);
  table.text("isolation", cell.isolation);
  table.text("scheduler", cell.scheduler);
  table.count("threads", cell.threads);
  table.count("clients", cell.clients);
  table.count("connections", cell.connections);
  table.text("style", cell.style);
  table.text("transport", cell.transport);
  table.requested(cell, axes);
  table.text("settings", describe_settings(cell.settings));
  table.count("transactions", cell.transactions);
  table.number("duration_ms", cell.duration_ms);
  table.text("status", std::string(to_text(cell.status)));
  table.text("checks", cell.checks.empty() ? "" : cell.checks_pass() ? "ok" : "failed");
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
  results::RetryCauses::fields([&](const char* key, auto member, auto /*rule*/) {
    add(fmt::format("retries_{}", key), outcome.retries_by_cause.*member);
  });
  add("conflicted", outcome.conflicted);
  results::Incidents::fields([&](std::string_view key, auto member, auto /*rule*/) {
    add(key, outcome.*member);
    if (key == "backlog") add("anomalies", outcome.anomalies);
  });
}

/// They are empty for a cell of another task.
void add_order_columns(TidyTable& table, const results::Results& results, const Cell& cell) {
  const results::OrderEntry entry = cell.order_entry.value_or(results::OrderEntry());
  table.estimate("nopm", entry.nopm);
  table.number("efficiency", entry.efficiency);
  table.text("sustained", !entry.sustained ? "" : *entry.sustained ? "pass" : "fail");
  table.text("largest_sustained", is_largest_sustained(cell, results) ? "yes" : "");
  for (const std::string name :
       {"new_order", "payment", "order_status", "delivery", "stock_level"}) {
    auto* const kind = first_where(cell.scripts, [&](auto& part) { return part.name == name; });
    const bool ran = has_orders(cell) && kind != nullptr;
    const auto latency = ran ? results::percentiles_of(kind->latency) : std::nullopt;
    const std::int64_t all = ran ? cell.summary.ended() : 0;
    table.number(name + "_share",
                 all > 0 ? std::optional(fraction(kind->ended(), all)) : std::nullopt);
    table.count(name + "_retries", ran ? std::optional(kind->retries) : std::nullopt);
    table.number(name + "_latency_ms_p50", figure_of(latency, &Percentiles::p50));
    table.number(name + "_latency_ms_p90", figure_of(latency, &Percentiles::p90));
    table.number(name + "_latency_ms_p99", figure_of(latency, &Percentiles::p99));
  }
}

std::optional<double> longest_standstill(const Cell& cell) {
  std::optional<double> longest;
  for (const Run& run : cell.runs) {
    for (const results::Event& event : run.events)
      longest = std::max(longest.value_or(0), event.standstill_ms);
  }
  return longest;
}

Table tidy_cells(const Matrix& matrix) {
  const results::Results& results = matrix.results;
  const Strings axes = requested_axes(matrix);
  const bool any_orders = any_cell(matrix.cells, has_orders);
  const bool any_pooler =
      any_cell(matrix.cells, [](auto& cell) { return cell.summary.pooler_wait_ms; });
  const bool any_events = any_cell(matrix.cells, [](const Cell& cell) {
    return cell.summary.lost_commits || longest_standstill(cell);
  });
  const auto error_count = [](auto& error) {
    return fmt::format("{}:{}", error.sqlstate, error.count);
  };
  TidyTable table;
  for (const Cell& cell : results.cells) {
    const results::Summary& summary = cell.summary;
    table.start_row();
    add_conditions(table, cell, axes);
    table.count("runs", cell.runs.size());
    table.estimate("elapsed_ms", summary.elapsed_ms);
    table.estimate("tps", summary.tps);
    table.percentiles("latency_ms", summary.latency_ms);
    table.percentiles("service_ms", summary.service_ms);
    table.percentiles("pool_wait_ms", summary.pool_wait_ms);
    table.percentiles("connect_ms", summary.connect_ms);
    add_counters(table, summary, has_runs(cell));
    table.number("rtt_ms", cell.rtt_ms);
    table.number("flush_ms", cell.flush_ms);
    table.text("errors", join(mapped(cell.errors, error_count), " "));
    table.text("error", cell.error.value_or(""));
    table.number("flushes_per_s", analysis::flushes_a_second(cell));
    table.number("commits_per_flush", analysis::commits_a_flush(cell));
    table.number("replay_lag_ms", replay_lag_field(cell).number);
    table.text("could_lose", cell.could_lose);
    if (any_orders) add_order_columns(table, results, cell);
    if (results.baseline) table.change("baseline_", cell.against_baseline);
    if (results.precision)
      table.number("precision", cell.precision ? cell.precision->margin : std::nullopt);
    if (!results.requirements.empty() && !analysis::has_capacity_search(results))
      table.text("requirements", !cell.compliance ? "" : cell.compliance->ok ? "pass" : "miss");
    if (any_pooler) table.number("pooler_wait_ms", summary.pooler_wait_ms);
    if (any_events) {
      table.count("lost_commits", summary.lost_commits);
      table.number("standstill_ms", longest_standstill(cell));
      table.number("stall_ms", summary.stall_ms);
    }
    table.text("untested", join(mapped(cell.untested, &results::Gap::reason), ". "));
  }
  return table.finish();
}

Table tidy_probes(const std::vector<results::Anomaly>& anomalies) {
  TidyTable table;
  for (const results::Anomaly& anomaly : anomalies) {
    for (const results::Probe& probe : anomaly.probes) {
      table.start_row();
      table.text("anomaly", anomaly.name);
      table.text("plain_name", anomaly.plain_name);
      table.text("isolation", probe.isolation);
      table.text("allowed", probe.allowed() ? "true" : "false");
      table.text("prevented_by", probe.prevented_by.value_or(""));
    }
  }
  return table.finish();
}

Table tidy_levels(const results::Results& results) {
  TidyTable table;
  for (const results::Exploration* exploration : results.explorations()) {
    for (const results::ExploredLevel& level : exploration->levels) {
      const auto name_of = [](const auto& example) { return example.name.value_or("anomaly"); };
      Strings scripts;
      for (const auto& [script, lowest] : exploration->lowest.value_or(plan::ScriptLevels())) {
        if (lowest == level.isolation) scripts.push_back(script);
      }
      table.start_row();
      table.text("task", exploration->task);
      table.text("isolation", level.isolation);
      table.text("verdict", level.verdict());
      table.text("anomalies", join(without_repeats(mapped(level.counter_examples, name_of)), "; "));
      table.count("deadlocks", level.deadlocks.size());
      table.count("errors", level.errors.size());
      table.count("schedules", level.schedules);
      table.count("transactions", level.transactions);
      table.text("lowest_for", join(scripts, "; "));
      table.text("untested", join(mapped(exploration->untested, &results::Untested::script), "; "));
    }
  }
  return table.finish();
}

Table tidy_waits(const results::Observation& observed) {
  if (observed.waits.empty()) return {"", {{"type"}, {"event"}, {"samples"}, {"share"}}};
  TidyTable table;
  for (const results::Wait& wait : observed.waits) {
    table.start_row();
    table.text("type", wait.type);
    table.text("event", wait.event);
    table.count("samples", wait.samples);
    table.number("share", observed.has_enough_samples() ? std::optional(wait.share) : std::nullopt);
  }
  return table.finish();
}

void add_side(TidyTable& table, const std::string& prefix, const Cell* given) {
  static const Cell none;
  const Cell& cell = given != nullptr ? *given : none;
  table.text(prefix + "status", given != nullptr ? std::string(to_text(cell.status)) : "absent");
  table.count(prefix + "runs", cell.runs.size());
  table.number(prefix + "tps", analysis::mean_tps(cell));
  table.number(prefix + "p99_ms", analysis::p99_ms(cell));
}

}  // namespace

Table tidy_results(const results::Results& results) {
  if (!results.anomalies.empty()) return tidy_probes(results.anomalies);
  if (results.exploration) return tidy_levels(results);
  return results.watch ? tidy_waits(results.watch->observed) : tidy_cells(Matrix(results));
}

Table tidy_runs(const Matrix& matrix) {
  const Strings axes = requested_axes(matrix);
  const bool any_orders = any_cell(matrix.cells, has_orders);
  TidyTable table;
  for (const Cell* cell : matrix.cells) {
    for (const Run& run : cell->runs) {
      table.start_row();
      add_conditions(table, *cell, axes);
      table.count("run", &run - cell->runs.data() + 1);
      table.number("elapsed_ms", run.elapsed_ms);
      table.number("tps", run.tps);
      table.percentiles("latency_ms", run.latency_ms);
      add_counters(table, run, true);
      table.number("client_cpu_us", run.client_cpu_us);
      table.number("rtt_ms", run.rtt_ms);
      table.number("flush_ms", run.flush_ms);
      if (any_orders) table.number("nopm", figure_of(run.new_orders, &results::NewOrders::nopm));
    }
  }
  return table.finish();
}

Table tidy_comparison(const ComparisonReport& report) {
  const Strings axes = with_declared_axes(axes_across_files(report.comparison));
  Matches matches = report.comparison.matches;
  for (const Cell* cell : report.comparison.only_before) matches.push_back({{cell, nullptr}});
  for (const Cell* cell : report.comparison.only_after) matches.push_back({{nullptr, cell}});
  TidyTable table;
  for (const analysis::Match& match : matches) {
    table.start_row();
    table.requested(match.subject != nullptr ? *match.subject : *match.reference, axes);
    add_side(table, "old_", match.reference);
    add_side(table, "new_", match.subject);
    table.change("", match.change);
    table.change("latency_", match.latency);
  }
  return table.finish();
}

Table tidy_trend(const analysis::Trend& trend) {
  if (trend.histories.empty()) return tidy_waits(trend.observed);
  const Strings axes = with_declared_axes(axes_across_files(trend));
  TidyTable table;
  for (const analysis::History& history : trend.histories) {
    for (std::size_t file = 0; file < trend.files.size(); ++file) {
      if (history.cells[file] == nullptr) continue;
      table.start_row();
      table.text("started", trend.files[file]->results.environment.started);
      table.text("file", trend.files[file]->name);
      table.requested(*history.cells[file], axes);
      add_side(table, "", history.cells[file]);
      const std::optional<analysis::TrendStep>& step = history.largest_step;
      table.change("largest_step_",
                   step && step->to == file ? std::optional(step->change) : std::nullopt);
    }
  }
  return table.finish();
}

}  // namespace pgconc::report
