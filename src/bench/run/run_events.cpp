#include "run_events.hpp"

#include <fmt/core.h>

#include "pgconc/db/pooler.hpp"

namespace pgconc::bench {

RunEvents::RunEvents(const Job& job, const plan::Conditions& conditions, EventSetting setting,
                     LoadShare& load, lab::Cluster* cluster, const Stop& stop)
    : setting_(std::move(setting)),
      is_whole_load_(load.order().load.share.ranks == 1),
      cluster_(cluster),
      lag_(conditions.duration(plan::replica_lag_axis)),
      stop_(stop) {
  std::vector<const EventSpan*> spans;
  for (const plan::PlannedEvent& event : plan::events_of(conditions)) {
    Entry& entry = entries_.emplace_back();
    entry.event = event;
    spans.push_back(&entry.span);
    if (event.is_failure()) continue;
    if (setting_.target.pooling() == pq::Pooling::transaction) db::demand_admin_target(event.what);
    entry.script.emplace(job.event_scripts.at(event.what), setting_, load.timed(), halt_);
  }
  // The cell with no event, beside those that have one, shows what stalls are usual.
  if (!spans.empty() || !job.event_scripts.empty() || job.options.measures_stalls)
    stalls_.emplace(load.scripts(), load.order().load, std::move(spans));
}

void RunEvents::steer(engine::RunOptions& hooks) {
  if (stalls_) hooks.observers.push_back(&*stalls_);
  if (is_whole_load_ &&
      any_of(entries_, [](const Entry& entry) { return entry.script.has_value(); }))
    hooks.may_end = [this](const auto& series) { return lets_load_end(series); };
}

bool RunEvents::lets_load_end(const engine::RunOptions::SeriesSoFar& series) const {
  TimePoint last_end = start_;
  // A backlog takes longer to clear the longer it grew. Some loads never recover.
  Duration patience = std::chrono::seconds(3);
  for (const Entry& entry : entries_) {
    if (!entry.script) continue;
    const TimePoint end = entry.span.end;
    if (end == TimePoint::max()) return false;
    last_end = std::max(last_end, end);
    patience = std::max(patience, 3 * (end - entry.span.start.load()));
  }
  const TimePoint now = Clock::now();
  return now > last_end + patience ||
         results::has_recovered(series(), to_milliseconds(now - start_),
                                to_milliseconds(entries_.front().event.time),
                                to_milliseconds(last_end - start_));
}

void RunEvents::launch(TimePoint start) {
  start_ = start;
  for (Entry& entry : entries_) entry.thread = std::thread([this, &entry] { carry_out(entry); });
}

void RunEvents::carry_out(Entry& entry) {
  if (!halt_.sleep_until(start_ + entry.event.time)) return;
  const TimePoint began = entry.span.start = Clock::now();
  entry.outcome = {entry.event.what, to_milliseconds(began - start_)};
  try {
    if (entry.script) entry.script->play(start_, entry.outcome);
    if (entry.event.what == "crash") cluster_->crash(stop_);
    if (entry.event.what == "failover") cluster_->fail_over(lag_, stop_);
  } catch (const std::exception& error) {
    entry.outcome.error = error.what();
  }
  const TimePoint ended = entry.span.end = Clock::now();
  entry.outcome.length_ms = to_milliseconds(ended - began);
}

void RunEvents::await_end() {
  for (Entry& entry : entries_) {
    if (entry.thread.joinable()) entry.thread.join();
  }
}

void RunEvents::halt() {
  halt_.request();
  await_end();
}

void RunEvents::finish(results::Measurement& measurement) {
  if (!stalls_) return;
  std::size_t number = 0;
  for (Entry& entry : entries_) {
    if (entry.event.is_failure() && entry.outcome.error)
      throw RunError(fmt::format("the {} failed: {}", entry.event.what, *entry.outcome.error));
    entry.outcome.scripts = stalls_->impacts_of(number++);
    if (!entry.outcome.what.empty()) measurement.run.events.push_back(entry.outcome);
    if (entry.script) results::add(measurement.deadlocks, entry.script->deadlocks());
    entry.script.reset();
  }
  stalls_->add_to(measurement);
  if (!is_whole_load_)
    measurement.notes.emplace_back("Stalls, and each script's figures in an event, are rank 0's.");
}

}  // namespace pgconc::bench
