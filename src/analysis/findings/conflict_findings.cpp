// Findings on what conflicts cost, and on what they did to the data.

#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/analysis/change.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/results/failures.hpp"

namespace pgconc::analysis {
namespace {

std::int64_t deadlocks_not_retried(const Cell& cell) {
  return results::errors_with(cell, sqlstate::deadlock_detected);
}

std::int64_t deadlock_count(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  return evidence.on_server(overall_counters(cell).retries_by_cause.deadlock +
                            deadlocks_not_retried(cell));
}

/// Why that count is not the table's, which is of the retries in the measured time. Empty if it is.
std::string deadlocks_beside_table(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  if (results::runs_application(cell)) return {};
  const auto retried_in = [&](results::Counters results::Run::*phase) {
    return sum_of(cell.runs, phase).retries_by_cause.deadlock;
  };
  Strings parts;
  for (const auto& [count, words] : {std::pair(retried_in(&results::Run::warmup), "in the warm-up"),
                                     {retried_in(&results::Run::drain), "after the end"},
                                     {deadlocks_not_retried(cell), "with no retry"}}) {
    if (count == 0) continue;
    parts.push_back(with_commas(evidence.on_server(count)) + " " + words);
  }
  std::string text = parts.empty() ? "" : " The table leaves out " + join(parts, " and ") + ".";
  const std::int64_t in_table = cell.summary.retries_by_cause.deadlock;
  if (evidence.on_server(in_table) != in_table)
    text += " The table counts each once for every transaction of its batch.";
  return text;
}

/// An axis that means nothing to one of two tasks does not set them apart.
bool under_same_load(const Cell& first, const Cell& second) {
  for (const auto& [axis, value] : first.conditions.values()) {
    if (plan::axis_named(axis).is(plan::Axis::names_work)) continue;
    const plan::AxisValue& other = second.conditions[axis];
    const bool unread = plan::variable_of(axis) && (plan::is_null(value) || plan::is_null(other));
    if (value != other && !unread) return false;
  }
  return first.transactions == second.transactions && first.duration_ms == second.duration_ms &&
         first.max_tries == second.max_tries && first.deadline_ms == second.deadline_ms;
}

/// The fastest cell that counted the same damage under the same load, and did none. One that
/// gives up on its conflicts is no cure.
const Cell* cheapest_cure(const Evidence& evidence, const std::string& damage) {
  Strings alternatives;
  for (const results::TaskRecord& task : evidence.results.tasks) {
    if (task.damage == damage) alternatives.push_back(task.name);
  }
  const Cell* best = nullptr;
  for (const Cell& other : evidence.results.cells) {
    if (other.summary.anomalies != 0 || !contains(alternatives, other.task) ||
        !other.checks_pass() || !has_throughput(other) || !under_same_load(evidence.cell, other) ||
        fails_more(other, evidence.cell)) {
      continue;
    }
    if (mean_tps(other) > (best == nullptr ? 0 : mean_tps(*best))) best = &other;
  }
  return best;
}

}  // namespace

MaybeFinding retry_storm(const Evidence& evidence) {
  const results::Summary& summary = evidence.cell.summary;
  const double wasted = fraction(summary.retries, summary.attempts());
  if (!evidence.are_many(summary.retries) || wasted <= 0.5 || has_needless_conflicts(evidence))
    return std::nullopt;
  const std::string backoff = evidence.cell.conditions.text("backoff");
  PoolAdvice advice = advise_pool(evidence, 2, "A smaller pool may waste less.");
  if (advice.sentence.empty() && (backoff.empty() || backoff == "none"))
    advice = {"Wait before a retry.", vary("backoff", {"none", "jitter"}, "none")};
  return Diagnosis{
      wasted,
      one_line(fmt::format("{} of {} were rolled back and tried again. {}", percent(wasted),
                           counted(summary.attempts(), "attempt"), advice.sentence)),
      one_line(percent(wasted) + " of all attempts were retried. " + advice.sentence), advice.test};
}

std::optional<double> time_in_deadlocks(const Evidence& evidence) {
  if (deadlock_count(evidence) == 0) return 0;
  // Not deadlock_timeout for each: the server sees some deadlocks at once.
  std::optional<double> total;
  for (const results::Blocking& entry : evidence.observed.blocking) {
    if (!entry.is_deadlock()) continue;
    if (!entry.waited_ms) return std::nullopt;
    total = total.value_or(0) + *entry.waited_ms;
  }
  return total;
}

MaybeFinding deadlocks(const Evidence& evidence) {
  const std::int64_t count = deadlock_count(evidence);
  if (count == 0) return std::nullopt;
  std::string cost = "The victims waited";
  if (const std::optional<double> lost_ms = time_in_deadlocks(evidence)) {
    cost += fmt::format(" {} s in all", with_commas(*lost_ms / 1000, *lost_ms < 1000 ? 3 : 1));
  }
  const std::vector<results::Blocking>& blocking = evidence.observed.blocking;
  const std::string cycle = !blocking.empty() && blocking.front().is_deadlock()
                                ? (blocking.front().count < count ? ", most often as " : ": ") +
                                      blocking.front().sentence()
                                : "";
  return Diagnosis{
      static_cast<double>(count),
      fmt::format("{}. {}, holding locks that others wanted.{} Take locks in the same "
                  "order in every transaction, such as by key.",
                  counted(count, "deadlock") + cycle, cost, deadlocks_beside_table(evidence)),
      counted(count, "deadlock") + cycle + ". Take locks in the same order in every transaction."};
}

MaybeFinding anomalies(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  const results::TaskRecord* const task = evidence.task();
  const std::int64_t count = cell.summary.anomalies.value_or(0);
  if (count <= 0 || task == nullptr || !task->damage) return std::nullopt;
  const std::int64_t commits = overall_counters(cell).committed;
  const std::string facts =
      fmt::format("{}: {} in {}{}. ", *task->damage, with_commas(count), counted(commits, "commit"),
                  cell.warmup_ms > 0 ? ", warm-up included" : "");
  Diagnosis finding{fraction(count, commits), facts, facts, {}, *task->damage};
  const Cell* const cure = cheapest_cure(evidence, *task->damage);
  const double own_tps = mean_tps(cell).value_or(0);
  if (cure == nullptr || own_tps <= 0) {
    finding.summary += "Try a stronger level, or lock the rows.";
    finding.text += "Nothing in this run avoided that under the same load, without failing more.";
    if (cell.isolation != "serializable")
      finding.test =
          vary(plan::isolation_axis,
               {plan::isolation_levels().begin(), plan::isolation_levels().end()}, cell.isolation);
    return finding;
  }
  const double cure_tps = mean_tps(*cure).value_or(0);
  const std::string name = cure->task + " at " + plan::isolation_words(cure->isolation);
  finding.summary += "The fastest with none is " + name + ".";
  finding.text += fmt::format(
      "The fastest with none in this run is {}: {} tps against {}, or {:.2f} times as many.", name,
      with_commas(cure_tps), with_commas(own_tps), cure_tps / own_tps);
  return finding;
}

}  // namespace pgconc::analysis
