#include "pgconc/analysis/reading.hpp"

#include "pgconc/base/units.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::analysis {

double fraction(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::optional<double> mean_tps(const Cell& cell) {
  return figure_of(cell.summary.tps, &results::Estimate::mean);
}

std::optional<double> p99_ms(const Cell& cell) {
  return figure_of(cell.summary.latency_ms, &results::Percentiles::p99);
}

double retries_per_commit(const Cell& cell) {
  return fraction(cell.summary.retries, std::max<std::int64_t>(cell.summary.committed, 1));
}

std::string setting_in(const results::Results& results, const Cell& cell, const std::string& name,
                       const std::string& fallback) {
  results::Settings settings = cell.settings;
  for (const results::TargetRecord& target : results.targets) {
    if (target.label != cell.conditions.text(plan::target_axis)) continue;
    if (target.fsync == false) settings.emplace("fsync", "off");
    settings.insert(target.settings.begin(), target.settings.end());
  }
  return settings.emplace(name, fallback).first->second;
}

double total_elapsed_ms(const Cell& cell) {
  return sum_of(cell.runs, &results::Run::elapsed_ms);
}

results::Counters overall_counters(const Cell& cell) {
  return sum_of(cell.runs, &results::Run::overall);
}

std::optional<double> flushes_a_second(const Cell& cell) {
  const std::optional<std::int64_t>& flushes = cell.observed.server.wal_flushes;
  const double milliseconds =
      total_elapsed_ms(cell) + cell.warmup_ms * static_cast<double>(cell.runs.size());
  if (!flushes || milliseconds <= 0) return std::nullopt;
  return static_cast<double>(*flushes) * 1000 / milliseconds;
}

std::optional<double> commits_a_flush(const Cell& cell) {
  const std::int64_t flushes = cell.observed.server.wal_flushes.value_or(0);
  // A request may be any number of commits.
  if (flushes == 0 || results::runs_application(cell)) return std::nullopt;
  return fraction(overall_counters(cell).committed, flushes);
}

std::string duration_text(double milliseconds) {
  return format_duration(from_seconds(milliseconds / 1000));
}

}  // namespace pgconc::analysis
