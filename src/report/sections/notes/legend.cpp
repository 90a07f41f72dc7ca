#include <fmt/core.h>

#include "../sections.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::report {
namespace {

using results::Status;

bool has_errors_outside_window(const Cell& cell) {
  return sum_of(cell.errors, &results::ErrorCount::count) > cell.summary.failed &&
         !results::runs_application(cell);
}

}  // namespace

std::vector<Note> legend(const Matrix& matrix) {
  Strings sentences;
  const auto say_if = [&](const auto& holds, const char* sentence) {
    if (any_cell(matrix.cells, holds)) sentences.emplace_back(sentence);
  };
  say_if([](const Cell& cell) { return cell.runs.size() > 1; },
         "± is the 95% interval of the mean over the runs. Counts are sums over the runs.");
  say_if([](const Cell& cell) { return cell.runs.size() == 1; }, "A single run gives no interval.");
  say_if(has_lower_bound,
         "> marks a figure that is too low, since failed transactions ended early.");
  say_if(has_errors_outside_window,
         "Errors are also counted in the warm-up and after the end, unlike the failed column.");
  say_if([](const Cell& cell) { return cell.summary.cancelled > 0; },
         "Cancelled transactions were still running after the end and its grace period.");
  say_if([](const Cell& cell) { return cell.summary.unknown > 0; },
         "Unknown transactions may or may not have committed.");
  say_if([](const Cell& cell) { return cell.summary.backlog > 0; },
         "The backlog is arrivals that were due and never started. Their wait counts in the "
         "latency, which is therefore a lower bound.");
  if (!matrix.sweep.empty() || matrix.levels.size() > 1) {
    say_if(std::not_fn(&Cell::checks_pass), "! marks a failed check.");
    say_if([](const Cell& cell) { return !cell.runs.empty() && cell.status != Status::ok; },
           "* marks a cell that lacks some of its runs.");
  }
  Strings damages;
  const results::TaskRecord* previous = nullptr;
  for (const results::TaskRecord& task : matrix.results.tasks) {
    if (!task.damage) continue;
    if (previous != nullptr && previous->damage == task.damage) {
      damages.back() += ", " + task.name;
    } else {
      damages.push_back(fmt::format("{} in {}", *task.damage, task.name));
    }
    previous = &task;
  }
  NoteList notes = small_print(sentences);
  if (!damages.empty())
    notes.push_back({"", "Anomalies are " + join(damages, "; ") + ".", Tone::muted});
  return notes;
}

}  // namespace pgconc::report
