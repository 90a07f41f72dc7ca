#include "checkpoint.hpp"

#include <filesystem>

#include "../terminal/console.hpp"
#include "pgconc/analysis/assess.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/results/json.hpp"

namespace pgconc::cli {
namespace {

/// Whether there is anything in `results` worth replacing the last run with.
bool has_runs(const results::Results& results) {
  if (results.exploration) return true;
  if (!results.anomalies.empty()) return !results.anomalies.front().probes.empty();
  return any_of(results.cells, [](const results::Cell& cell) { return !cell.runs.empty(); });
}

}  // namespace

void Checkpoint::save_if_due(const results::Results& results) {
  const TimePoint start = Clock::now();
  if (start < due_ || !save(results, output_.paths(report::Format::json))) return;
  // One save that stalled must not put the next off for long.
  if (!every_run_)
    due_ = start + std::min<Duration>(30 * (Clock::now() - start), std::chrono::seconds(10));
}

Exit Checkpoint::finish(results::Results& results) {
  analysis::assess(results);
  const bool saved = save(results, {});
  print_progress("");
  const Exit exit = output_.write(results);
  if (saved && results.watch)
    print_progress("\nResults saved. For charts: pgconc report -o report.html");
  return exit;
}

bool Checkpoint::save(const results::Results& results, const Strings& files) {
  if (!has_runs(results) && !results.watch) return false;
  const std::string json = results::to_json(results);
  try {
    for (const std::string& file : files) write_atomically(file, json);
    const std::filesystem::path last = last_run_path();
    create_private_folder(last.parent_path());
    write_private(last, json);
    return true;
  } catch (const RunError& error) {
    if (!std::exchange(warned_, true))
      print_warning(std::string("cannot save the run: ") + error.what());
    return false;
  }
}

}  // namespace pgconc::cli
