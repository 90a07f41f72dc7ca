#include "pgconc/analysis/reading.hpp"

#include "pgconc/base/units.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::analysis {

std::string setting_in(const results::Results& results, const results::Cell& cell,
                       const std::string& name, const std::string& fallback) {
  results::Settings settings = cell.settings;
  for (const results::TargetRecord& target : results.targets) {
    if (target.label != cell.conditions.text(plan::target_axis)) continue;
    if (target.fsync == false) settings.emplace("fsync", "off");
    settings.insert(target.settings.begin(), target.settings.end());
  }
  return settings.emplace(name, fallback).first->second;
}

double total_elapsed_ms(const results::Cell& cell) {
  double total = 0;
  for (const results::Run& run : cell.runs) total += run.elapsed_ms;
  return total;
}

results::Counters overall_counters(const results::Cell& cell) {
  results::Counters all;
  for (const results::Run& run : cell.runs) all += run.overall();
  return all;
}

std::optional<double> flushes_a_second(const results::Cell& cell) {
  const std::optional<std::int64_t>& flushes = cell.observed.server.wal_flushes;
  const double milliseconds =
      total_elapsed_ms(cell) + cell.warmup_ms * static_cast<double>(cell.runs.size());
  if (!flushes || milliseconds <= 0) return std::nullopt;
  return static_cast<double>(*flushes) * 1000 / milliseconds;
}

std::optional<double> commits_a_flush(const results::Cell& cell) {
  const std::int64_t flushes = cell.observed.server.wal_flushes.value_or(0);
  // A request may be any number of commits.
  if (flushes == 0 || results::runs_application(cell)) return std::nullopt;
  return static_cast<double>(overall_counters(cell).committed) / static_cast<double>(flushes);
}

std::string duration_text(double milliseconds) {
  return format_duration(from_seconds(milliseconds / 1000));
}

}  // namespace pgconc::analysis
