#include "pgconc/analysis/order_entry.hpp"

#include <fmt/core.h>

#include "pgconc/results/intervals.hpp"

namespace pgconc::analysis {
namespace {

std::int64_t scale_of(const Cell& cell) {
  return cell.conditions.integer("scale").value_or(1);
}

/// Nine in ten must be answered in time. One that failed never was, however soon it gave up.
results::RequirementResult mark_of(const results::Part& kind) {
  const std::chrono::seconds limit(kind.name == "stock_level" ? 20 : 5);
  results::RequirementResult mark{
      fmt::format("{} p90<={}s", kind.name, limit.count()), false, {}, "ms"};
  if (kind.latency.empty()) return mark;
  mark.measured = to_milliseconds(kind.latency.percentile(0.9));
  const double needed = 0.9 + fraction(kind.failed + kind.unknown, kind.latency.count());
  mark.ok = needed <= 1 && kind.latency.percentile(needed) <= limit;
  return mark;
}

/// Nothing if the cell was cut short, or so brief that some kind of transaction never came up.
std::optional<bool> verdict_on(const Cell& cell, const results::OrderEntry& entry) {
  const auto any = [&](const auto& holds) { return any_of(entry.limits, holds); };
  if (cell.status == results::Status::failed || !cell.checks_pass() ||
      any([](const results::RequirementResult& mark) { return mark.measured && !mark.ok; })) {
    return false;
  }
  if (cell.status != results::Status::ok ||
      any([](const results::RequirementResult& mark) { return !mark.measured; })) {
    return std::nullopt;
  }
  return entry.efficiency >= least_nopm / ideal_nopm;
}

}  // namespace

std::optional<results::OrderEntry> order_entry_of(const Cell& cell) {
  std::vector<double> rates;
  for (const results::Run& run : cell.runs) {
    if (run.new_orders) rates.push_back(run.new_orders->nopm);
  }
  const std::optional<results::Estimate> nopm = results::estimate(rates, tail_of_intervals(cell));
  if (!nopm) return std::nullopt;
  results::OrderEntry entry{scale_of(cell), cell.conditions.is_on(plan::pacing_axis), nopm};
  if (!entry.paced) return entry;
  entry.efficiency = nopm->mean / (ideal_nopm * static_cast<double>(entry.warehouses));
  for (const results::Part& kind : cell.scripts) entry.limits.push_back(mark_of(kind));
  entry.sustained = verdict_on(cell, entry);
  return entry;
}

std::vector<Cells> paced_sweeps(const results::Results& results) {
  const Cells paced = filtered(pointers_to(results.cells), [](const Cell* cell) {
    return cell->conditions.is_on(plan::pacing_axis) &&
           plan::is_null(cell->conditions[plan::phase_axis]) &&
           (!cell->runs.empty() || cell->status == results::Status::failed);
  });
  std::vector<Cells> sweeps =
      grouped_by(paced, [](const Cell* cell) { return cell->conditions.without("scale"); });
  for (Cells& sweep : sweeps) sort_by(sweep, [](const Cell* each) { return scale_of(*each); });
  return sweeps;
}

void assess_order_entry(results::Results& results) {
  for (Cell& cell : results.cells) cell.order_entry = order_entry_of(cell);
  results.largest_sustained.clear();
  for (const Cells& sweep : paced_sweeps(results)) {
    if (sweep.size() < 2) continue;
    results::LargestSustained& largest = results.largest_sustained.emplace_back();
    largest.conditions = sweep.front()->conditions.without("scale");
    for (const Cell* cell : sweep) {
      if (cell->order_entry && cell->order_entry->sustained.value_or(false)) {
        largest.cell = cell - results.cells.data();
      }
    }
  }
}

}  // namespace pgconc::analysis
