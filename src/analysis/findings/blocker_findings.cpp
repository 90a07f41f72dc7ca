// Findings on sessions that are in the load's way.

#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/analysis/reading.hpp"

namespace pgconc::analysis {
namespace {

using results::Blocking;

constexpr double telling_share = 0.1;

bool involves_table_lock(const Blocking& wait) {
  return !wait.is_deadlock() && wait.lock == "table";
}

bool is_behind_outsider(const Blocking& wait) {
  return !wait.is_deadlock() && wait.holder.role != "load";
}

/// The largest of those waits, and the share of all of them. None unless they matter.
template <typename Test>
std::optional<std::pair<Blocking, double>> main_wait(const results::Observation& observed,
                                                     const Test& test) {
  auto* const first = first_where(observed.blocking, test);
  double share = 0;
  std::int64_t samples = 0;
  for (const Blocking& wait : observed.blocking) {
    share += test(wait) ? wait.share : 0;
    samples += test(wait) ? wait.count : 0;
  }
  if (samples < 2 || share < telling_share) return std::nullopt;
  return std::pair(*first, share);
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
  const auto found = main_wait(evidence.observed, involves_table_lock);
  if (!found) return std::nullopt;
  const auto& [wait, share] = *found;
  const std::string facts =
      fmt::format("{} of the time goes to a table lock: {}.", percent(share), wait.sentence());
  const std::string remedy = wait.via.empty()
                                 ? " Hold that lock for less time, or take a weaker one."
                                 : " A statement that waits for a table lock blocks all behind it. "
                                   "Give it a lock_timeout, and end the transaction at the head.";
  const bool is_idle = wait.holder.role == "outside" && starts_with(wait.holder.state, "idle");
  return Diagnosis{facts + remedy + (is_idle ? say_how_to_end(wait.holder) : ""),
                   {},
                   wait.table,
                   share,
                   facts + (wait.via.empty() ? "" : " Use lock_timeout.")};
}

MaybeFinding outside_blocker(const Evidence& evidence) {
  const auto found = main_wait(evidence.observed, [](const Blocking& wait) {
    return is_behind_outsider(wait) && !involves_table_lock(wait);
  });
  if (!found) return std::nullopt;
  const auto& [wait, share] = *found;
  const bool is_idle = wait.holder.role == "outside" && starts_with(wait.holder.state, "idle");
  const std::string facts =
      fmt::format("{} of the time goes to waiting for {}: {}.", percent(share),
                  wait.holder.role == "event" ? "an event"
                  : is_idle                   ? "an idle session"
                  : evidence.results.watch    ? "one long transaction"
                                              : "a session outside the load",
                  wait.sentence());
  return Diagnosis{
      facts + (is_idle
                   ? say_how_to_end(wait.holder)
                   : " The load's own concurrency is not the cause. End that transaction sooner."),
      {},
      wait.holder.name(),
      share,
      facts};
}

MaybeFinding old_snapshot(const Evidence& evidence) {
  const std::optional<results::OldSnapshot>& old = evidence.observed.old_snapshot;
  if (!old || old->transactions < 1000 || !leaves_dead_rows(evidence)) return std::nullopt;
  // The age is hidden for another role's session.
  if (old->age_ms > 0 && old->age_ms < 1000) return std::nullopt;
  const std::string facts = fmt::format("{} keeps an old snapshot, across {}.", old->holder.name(),
                                        counted(old->transactions, "transaction"));
  return Diagnosis{facts +
                       " No row version since then can be removed, so updates and queues get "
                       "slower. End that transaction, or set idle_in_transaction_session_timeout.",
                   {},
                   "",
                   static_cast<double>(old->transactions),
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
  return Diagnosis{facts +
                       " That is no conflict within the load. Turn on hot_standby_feedback, raise "
                       "max_standby_streaming_delay, or shorten the reads.",
                   {},
                   "",
                   static_cast<double>(count),
                   facts + " See hot_standby_feedback."};
}

}  // namespace pgconc::analysis
