// Findings on sessions that are in the load's way.

#include <fmt/core.h>

#include "evidence.hpp"

namespace pgconc::analysis {
namespace {

using results::Blocking;

constexpr double telling_share = 0.1;

bool is_behind_outsider(const Blocking& wait) {
  return !wait.is_deadlock() && wait.holder.role != "load";
}

/// The largest of those waits, with the share of all of them. None unless they matter.
template <typename Test>
std::optional<Blocking> main_wait(const results::Observation& observed, const Test& test) {
  std::vector<Blocking> waits = filtered(observed.blocking, test);
  const double share = sum_of(waits, &Blocking::share);
  if (sum_of(waits, &Blocking::count) < 2 || share < telling_share) return std::nullopt;
  waits.front().share = share;
  return waits.front();
}

bool is_idle(const results::Party& holder) {
  return holder.role == "outside" && starts_with(holder.state, "idle");
}

std::string say_how_to_end(const results::Party& idle) {
  return fmt::format(
      " SELECT pg_terminate_backend({}) ends that session, and rolls back its work. "
      "idle_in_transaction_session_timeout ends such transactions by itself.",
      idle.pid.value_or(0));
}

/// Only updates and deletes leave rows for vacuum.
bool leaves_dead_rows(const Evidence& evidence) {
  const results::TaskRecord* const task = evidence.task();
  if (task == nullptr) return true;
  return any_of(task->files, [](const results::SourceFile& file) {
    const std::string text = to_lower(file.text);
    return has_text(text, "update") || has_text(text, "delete");
  });
}

}  // namespace

double share_behind_others(const results::Observation& observed) {
  double share = 0;
  for (const Blocking& wait : observed.blocking) {
    const bool is_held_up = is_behind_outsider(wait) || !wait.via.empty();
    share += wait.lock == "row" && is_held_up ? wait.share : 0;
  }
  return share;
}

MaybeFinding table_lock(const Evidence& evidence) {
  const std::optional<Blocking> wait = main_wait(
      evidence.observed, [](auto& each) { return !each.is_deadlock() && each.lock == "table"; });
  if (!wait) return std::nullopt;
  const std::string facts = fmt::format("{} of the time goes to a table lock: {}.",
                                        percent(wait->share), wait->sentence());
  const std::string remedy = wait->via.empty()
                                 ? " Hold that lock for less time, or take a weaker one."
                                 : " A statement that waits for a table lock blocks all behind it. "
                                   "Give it a lock_timeout, and end the transaction at the head.";
  const std::string end = is_idle(wait->holder) ? say_how_to_end(wait->holder) : "";
  const std::string summary = facts + (wait->via.empty() ? "" : " Use lock_timeout.");
  return Diagnosis{wait->share, facts + remedy + end, summary, {}, wait->table};
}

MaybeFinding outside_blocker(const Evidence& evidence) {
  const std::optional<Blocking> wait = main_wait(evidence.observed, [](auto& each) {
    return is_behind_outsider(each) && each.lock != "table";
  });
  if (!wait) return std::nullopt;
  const std::string facts =
      fmt::format("{} of the time goes to waiting for {}: {}.", percent(wait->share),
                  wait->holder.role == "event" ? "an event"
                  : is_idle(wait->holder)      ? "an idle session"
                  : evidence.results.watch     ? "one long transaction"
                                               : "a session outside the load",
                  wait->sentence());
  const std::string remedy =
      is_idle(wait->holder)
          ? say_how_to_end(wait->holder)
          : " The load's own concurrency is not the cause. End that transaction sooner.";
  return Diagnosis{wait->share, facts + remedy, facts, {}, wait->holder.name()};
}

MaybeFinding old_snapshot(const Evidence& evidence) {
  const std::optional<results::OldSnapshot>& old = evidence.observed.old_snapshot;
  if (!old || old->transactions < 1000 || !leaves_dead_rows(evidence)) return std::nullopt;
  // The age is hidden for another role's session.
  if (old->age_ms > 0 && old->age_ms < 1000) return std::nullopt;
  const std::string facts = fmt::format("{} keeps an old snapshot, across {}.", old->holder.name(),
                                        counted(old->transactions, "transaction"));
  return Diagnosis{static_cast<double>(old->transactions),
                   facts +
                       " No row version since then can be removed, so updates and queues get "
                       "slower. End that transaction, or set idle_in_transaction_session_timeout.",
                   facts + " Dead rows pile up until it ends."};
}

MaybeFinding recovery_conflicts(const Evidence& evidence) {
  std::int64_t count = overall_counters(evidence.cell).retries_by_cause.recovery;
  for (const results::ErrorCount& error : evidence.cell.errors) {
    if (has_text(error.message, "conflict with recovery")) count += error.count;
  }
  if (count == 0) return std::nullopt;
  const std::string facts = fmt::format("The standby cancelled {} to replay the primary's changes.",
                                        counted(count, "transaction"));
  return Diagnosis{static_cast<double>(count),
                   facts +
                       " That is no conflict within the load. Turn on hot_standby_feedback, raise "
                       "max_standby_streaming_delay, or shorten the reads.",
                   facts + " See hot_standby_feedback."};
}

}  // namespace pgconc::analysis
