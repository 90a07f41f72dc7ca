#include "run_events.hpp"

#include <fmt/core.h>

namespace pgconc::bench {

RunEvents::RunEvents(const Job& job, const plan::Conditions& conditions, const RunOrder& order,
                     engine::TimedRun& load, lab::Cluster* cluster, const Stop& stop)
    : cluster_(cluster), lag_(conditions.duration(plan::replica_lag_axis)), stop_(stop) {
  for (const plan::PlannedEvent& event : plan::events_of(conditions)) {
    Entry& entry = entries_.emplace_back(Entry{event});
    if (event.is_failure()) continue;
    // A migration is sent as psql would send it, once, at the server's usual level.
    plan::Load once;
    once.protocol = plan::Protocol::simple;
    once.limits.max_tries = 1;
    const workloads::Task& task = job.event_scripts.at(event.what);
    if (task.entry(0).uses_pipeline) once.protocol = plan::Protocol::extended;
    engine::Endpoint endpoint = order.endpoint;
    endpoint.reconnects = false;
    for (auto& [name, value] : endpoint.settings) {
      if (name == "default_transaction_isolation") value = "read committed";
    }
    entry.workload = task.driver.make_workload(task, order.variables, once, order.seed);
    entry.script = std::make_unique<engine::TimedRun>(*entry.workload, once, endpoint, halt_);
    load.meet(*entry.script, "event");
  }
}

void RunEvents::launch(TimePoint start) {
  for (Entry& entry : entries_)
    entry.thread = std::thread([this, &entry, start] { carry_out(entry, start); });
}

void RunEvents::carry_out(Entry& entry, TimePoint start) {
  if (!halt_.sleep_until(start + entry.event.time)) return;
  const TimePoint began = Clock::now();
  entry.outcome = {entry.event.what, to_milliseconds(began - start)};
  try {
    if (entry.script) run_script(entry);
    if (entry.event.what == "crash") cluster_->crash(stop_);
    if (entry.event.what == "failover") cluster_->fail_over(lag_, stop_);
  } catch (const std::exception& error) {
    entry.outcome.error = error.what();
  }
  entry.outcome.length_ms = to_milliseconds(Clock::now() - began);
}

void RunEvents::run_script(Entry& entry) {
  const engine::RunResult result = entry.script->run({});
  const results::Measurement& measurement = result.measurement;
  entry.deadlocks = measurement.deadlocks;
  if (halt_.requested()) {
    entry.outcome.error = "it was still running at the end, and was cancelled";
  } else if (result.failure) {
    entry.outcome.error = result.failure;
  } else if (!measurement.errors.empty()) {
    entry.outcome.error = fmt::format("{} (SQLSTATE {})", measurement.errors.front().message,
                                      measurement.errors.front().sqlstate);
  }
}

void RunEvents::halt() {
  halt_.request();
  for (Entry& entry : entries_) {
    if (entry.thread.joinable()) entry.thread.join();
  }
}

void RunEvents::finish(results::Measurement& measurement) {
  for (Entry& entry : entries_) {
    entry.script.reset();
    if (entry.event.is_failure() && entry.outcome.error)
      throw RunError(fmt::format("the {} failed: {}", entry.event.what, *entry.outcome.error));
    if (!entry.outcome.what.empty()) measurement.run.events.push_back(entry.outcome);
    results::add(measurement.deadlocks, entry.deadlocks);
  }
}

}  // namespace pgconc::bench
