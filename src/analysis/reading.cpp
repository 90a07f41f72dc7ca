#include "pgconc/analysis/reading.hpp"

#include "pgconc/base/units.hpp"

namespace pgconc::analysis {

const results::Task* find_task(const results::Results& results, const std::string& name) {
  for (const results::Task& task : results.tasks) {
    if (task.name == name) return &task;
  }
  return nullptr;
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

std::string duration_text(double milliseconds) {
  return format_duration(from_seconds(milliseconds / 1000));
}

}  // namespace pgconc::analysis
