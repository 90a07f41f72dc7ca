#include "../model/tidy_table.hpp"
#include "history_views.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

/// Every declared axis, so that the columns do not change from one comparison to the next.
Strings tidy_axes(const Strings& naming) {
  Strings axes = {std::string(plan::task_axis)};
  for (const plan::Axis& axis : plan::axes()) axes.emplace_back(axis.name);
  for (const std::string& axis : naming) add_once(axes, axis);
  return axes;
}

void add_requested(TidyTable& table, const Cell& cell, const Strings& axes) {
  for (const std::string& axis : axes) table.add(axis, value_field(cell.conditions[axis]), false);
}

void add_figures(TidyTable& table, const std::string& prefix, const Cell* cell) {
  static const results::Summary none;
  const results::Summary& summary = cell != nullptr ? cell->summary : none;
  table.text(prefix + "status", cell != nullptr ? std::string(to_text(cell->status)) : "absent");
  table.count(prefix + "runs", cell != nullptr ? static_cast<std::int64_t>(cell->runs.size()) : 0);
  table.number(prefix + "tps", figure_of(summary.tps, &results::Estimate::mean));
  table.number(prefix + "p99_ms", figure_of(summary.latency_ms, &results::Percentiles::p99));
}

}  // namespace

Table tidy_comparison(const ComparisonReport& report) {
  const analysis::Comparison& comparison = report.comparison;
  const Strings axes = tidy_axes(axes_across_files(comparison));
  TidyTable table;
  const auto add_row = [&](const Cell* before, const Cell* after, const analysis::Match& match) {
    table.start_row();
    add_requested(table, after != nullptr ? *after : *before, axes);
    add_figures(table, "old_", before);
    add_figures(table, "new_", after);
    add_change(table, "", match.change);
    add_change(table, "latency_", match.latency);
  };
  for (const analysis::Match& match : comparison.matches) {
    add_row(match.reference, match.subject, match);
  }
  for (const Cell* cell : comparison.only_before) add_row(cell, nullptr, {});
  for (const Cell* cell : comparison.only_after) add_row(nullptr, cell, {});
  return table.finish();
}

Table tidy_trend(const analysis::Trend& trend) {
  const Strings axes = tidy_axes(axes_across_files(trend));
  TidyTable table;
  for (const analysis::History& history : trend.histories) {
    for (std::size_t file = 0; file < trend.files.size(); ++file) {
      if (history.cells[file] == nullptr) continue;
      table.start_row();
      table.text("started", trend.files[file]->results.environment.started);
      table.text("file", trend.files[file]->name);
      add_requested(table, *history.cells[file], axes);
      add_figures(table, "", history.cells[file]);
      const std::optional<analysis::TrendStep>& step = history.largest_step;
      add_change(table, "largest_step_",
                 step && step->to == file ? std::optional(step->change) : std::nullopt);
    }
  }
  return table.finish();
}

}  // namespace pgconc::report
