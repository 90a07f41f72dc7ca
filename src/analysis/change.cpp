#include "pgconc/analysis/change.hpp"

#include <fmt/core.h>

#include "pgconc/analysis/untested.hpp"
#include "pgconc/plan/axis.hpp"
#include "speed.hpp"

namespace pgconc::analysis {
namespace {

using results::Change;
using results::Status;
using results::Verdict;

/// Why the cell has no throughput, or empty.
std::string lack_of_throughput(const Cell& cell) {
  if (std::string reason = unfinished(cell); !reason.empty()) return reason;
  const auto idle = count_if(cell.runs, [](const results::Run& run) { return run.tps <= 0; });
  if (idle == 0) return {};
  return fmt::format("committed nothing in {} of {}", idle, counted(cell.runs.size(), "run"));
}

bool is_broken(const Pair& pair) {
  const Cell& cell = *pair.subject;
  if (cell.status == Status::failed || !unsound(cell).empty()) return true;
  return unfinished(cell).empty() && !has_throughput(cell) && has_throughput(*pair.reference);
}

bool only_rolls_back(const Cell& cell) {
  return cell.summary.committed == 0 && cell.summary.rolled_back > 0;
}

std::string remark_on(const Pair& pair, Judged figure, const std::string& reference_name) {
  const auto trouble = [&](const Cell& cell) {
    if (std::string reason = unsound(cell); !reason.empty()) return reason;
    return figure == Judged::throughput ? lack_of_throughput(cell) : unfinished(cell);
  };
  const std::string theirs = trouble(*pair.reference);
  const char* const on_rollbacks =
      "neither side commits, so the ratio compares their rollbacks per second";
  return join_given({trouble(*pair.subject), theirs.empty() ? "" : reference_name + " " + theirs,
                     figure == Judged::rollbacks ? on_rollbacks : ""},
                    "; ");
}

}  // namespace

std::vector<Change> judge(const std::vector<Pair>& pairs, const std::string& reference_name,
                          Pairing pairing, Judged figure) {
  std::vector<Change> changes(pairs.size());
  ChangeTests tests;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto [reference, subject] = pairs[i];
    Change& change = changes[i];
    const bool by_rollbacks =
        figure == Judged::throughput && only_rolls_back(*reference) && only_rolls_back(*subject);
    const Judged own = by_rollbacks ? Judged::rollbacks : figure;
    change.remark = remark_on(pairs[i], own, reference_name);
    if (is_broken(pairs[i])) change.verdict = Verdict::broken;
    // A statement that finds no row is quick, and that is no speed to compare.
    if (!found_no_rows(*reference).empty() || !found_no_rows(*subject).empty()) continue;
    const std::optional<LogSample> before = log_speeds(*reference, own, pairing);
    const std::optional<LogSample> after = log_speeds(*subject, own, pairing);
    if (!before || !after) continue;
    const bool both_finished = unfinished(*reference).empty() && unfinished(*subject).empty();
    if (both_finished && change.verdict != Verdict::broken) change.verdict = Verdict::too_few_runs;
    tests.add(change, *before, *after, both_finished);
  }
  tests.give_verdicts(false_alarm_rate);
  for (std::size_t i = 0; i < pairs.size(); ++i)
    allow_for_failures(pairs[i], figure, reference_name, changes[i]);
  return changes;
}

bool has_set_pace(const Cell& cell) {
  return plan::any_is_set(cell.conditions, plan::Axis::sets_pace);
}

bool has_throughput(const Cell& cell) {
  return lack_of_throughput(cell).empty();
}

bool is_clear(const Change& change) {
  return change.verdict == Verdict::faster || change.verdict == Verdict::slower;
}

std::string unfinished(const Cell& cell) {
  const std::string cause = cell.error ? ": " + one_line(*cell.error) : "";
  if (cell.status == Status::failed) return "failed" + cause;
  if (cell.status == Status::skipped) return "was skipped" + cause;
  if (cell.status == Status::interrupted) return "was interrupted";
  if (cell.runs.empty()) return "did not run";
  return cell.status == Status::pending ? "did not finish" : "";
}

std::string unsound(const Cell& cell) {
  for (const results::Check& check : cell.checks) {
    if (!check.ok) return fmt::format("failed its check '{}'", check.name);
  }
  return found_no_rows(cell);
}

}  // namespace pgconc::analysis
