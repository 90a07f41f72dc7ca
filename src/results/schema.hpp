#pragma once

#include "pgconc/plan/axis.hpp"
#include "pgconc/results/results.hpp"

/// The keys of the results file, listed once for both reading and writing. `Io` offers:
///   io(key, member)          a key that a reader may miss, leaving the member as it is
///   io.required(key, member) a key without which the file is damaged
///   io.derived(key, value)   a key that is written for other programs, and never read
/// A key is never removed or given another meaning.
namespace pgconc::results {

/// For the structs that list their own members.
template <typename Io, typename T, typename = std::enable_if_t<has_fields<T>>>
void keys(Io& io, T& value) {
  T::fields([&](auto key, auto member, auto... /*rule*/) {
    if constexpr (std::is_same_v<decltype(key), Inline>) {
      keys(io, value.*member);
    } else if constexpr (std::is_same_v<decltype(key), Required>) {
      io.required(key.key, value.*member);
    } else {
      io(key, value.*member);
    }
  });
}

template <typename Io>
void keys(Io& io, Estimate& estimate) {
  io.required("mean", estimate.mean);
  io("stddev", estimate.stddev);
  io("ci95", estimate.ci95);
}

template <typename Io>
void keys(Io& io, Histogram::Sparse& sparse) {
  io("min_ns", sparse.min_ns);
  io("max_ns", sparse.max_ns);
  io("sum_ns", sparse.sum_ns);
  io("buckets", sparse.buckets);
}

template <typename Io>
void keys(Io& io, SeriesPoint& point) {
  io.required("start_ms", point.start_ms);
  io.required("length_ms", point.length_ms);
  io("committed", point.committed);
  io("failed", point.failed);
  io("retries", point.retries);
  io("p50_ms", point.p50_ms);
  io("p99_ms", point.p99_ms);
  io("unknown", point.unknown);
}

template <typename Io>
void keys(Io& io, Lag& lag) {
  io("write_bytes", lag.write_bytes);
  io("flush_bytes", lag.flush_bytes);
  io("replay_bytes", lag.replay_bytes);
  io("write_ms", lag.write_ms);
  io("flush_ms", lag.flush_ms);
  io("replay_ms", lag.replay_ms);
}

template <typename Io>
void keys(Io& io, LagPoint& point) {
  io("at_ms", point.at_ms);
  keys(io, static_cast<Lag&>(point));
  io("replayed_bytes", point.replayed_bytes);
}

template <typename Io>
void keys(Io& io, Replication& replication) {
  io("standbys", replication.standbys);
  io("synchronous", replication.synchronous);
  io("peak", replication.peak);
}

template <typename Io>
void keys(Io& io, Wait& wait) {
  io("type", wait.type);
  io("event", wait.event);
  io("samples", wait.samples);
  io("share", wait.share);
}

template <typename Io>
void keys(Io& io, Sampling& sampling) {
  io("polls", sampling.polls);
  io("lock_polls", sampling.lock_polls);
  io("idle_in_transaction", sampling.idle_in_transaction);
  io("cpu_us", sampling.cpu_us);
  io("machine_ticks", sampling.machine_ticks);
  io("machine_idle_ticks", sampling.machine_idle_ticks);
}

template <typename Io>
void keys(Io& io, ServerCounters& counters) {
  io("deadlocks", counters.deadlocks);
  io("wal_bytes", counters.wal_bytes);
  io("wal_flushes", counters.wal_flushes);
  io("checkpoints", counters.checkpoints);
}

template <typename Io>
void keys(Io& io, TableActivity& table) {
  io("name", table.name);
  io("seq_scans", table.seq_scans);
  io("index_scans", table.index_scans);
  io("rows_written", table.rows_written);
  io("lock_waits", table.lock_waits);
  io("predicate_locked", table.predicate_locked);
}

template <typename Io>
void keys(Io& io, Observation& observation) {
  io("waits", observation.waits);
  io("sampling", observation.sampling);
  io("server", observation.server);
  io("tables", observation.tables);
  io("replication", observation.replication);
  io.derived("enough_samples", observation.has_enough_samples());
}

template <typename Io>
void keys(Io& io, WaitInterval& interval) {
  io("start_ms", interval.start_ms);
  io("length_ms", interval.length_ms);
  io("polls", interval.polls);
  io("samples", interval.samples);
}

template <typename Io>
void keys(Io& io, Timeline& timeline) {
  io("waits", timeline.waits);
  io("checkpoints_ms", timeline.checkpoints_ms);
  io("lag", timeline.lag);
}

template <typename Io>
void keys(Io& io, Summary& summary) {
  io("elapsed_ms", summary.elapsed_ms);
  io("tps", summary.tps);
  io("latency_ms", summary.latency_ms);
  io("service_ms", summary.service_ms);
  io("pool_wait_ms", summary.pool_wait_ms);
  keys(io, static_cast<Counters&>(summary));
  keys(io, static_cast<Incidents&>(summary));
  io("anomalies", summary.anomalies);
}

template <typename Io>
void keys(Io& io, Part& part) {
  io("name", part.name);
  keys(io, static_cast<Counters&>(part));
  io.derived("count", part.latency.count());
  io.derived("latency_ms", percentiles_of(part.latency));
  io("histogram", part.latency);
}

template <typename Io>
void keys(Io& io, Check& check) {
  io("name", check.name);
  io.required("ok", check.ok);
  io("detail", check.detail);
  io("failed_runs", check.failed_runs);
}

template <typename Io>
void keys(Io& io, Finding& finding) {
  io("id", finding.id);
  io("text", finding.text);
  io("command", finding.command);
  io("subject", finding.subject);
  io("weight", finding.weight);
}

template <typename Io>
void keys(Io& io, Watch& watch) {
  io.required("elapsed_ms", watch.elapsed_ms);
  keys(io, watch.observed);
  io("timeline", watch.timeline);
  io("findings", watch.findings);
}

template <typename Io>
void keys(Io& io, Baseline& baseline) {
  io.required("axis", baseline.axis);
  io.required("value", baseline.value);
}

template <typename Io>
void keys(Io& io, Change& change) {
  io.required("verdict", change.verdict);
  io("ratio", change.ratio);
  io("ci95", change.ci95);
  io("p", change.p);
  io("detectable", change.detectable);
  io("remark", change.remark);
}

template <typename Io>
void keys(Io& io, BaselineChange& change) {
  io("cell", change.cell);
  keys(io, static_cast<Change&>(change));
}

template <typename Io>
void keys(Io& io, Tuning& tuning) {
  io.required("setting", tuning.setting);
  io("conditions", tuning.conditions);
  io("probes", tuning.probes);
  io("winner", tuning.winner);
  io("reference", tuning.reference);
  io("gain", tuning.gain);
}

template <typename Io>
void keys(Io& io, RequirementResult& mark) {
  io("requirement", mark.requirement);
  io.required("ok", mark.ok);
  io("measured", mark.measured);
  io("unit", mark.unit);
}

template <typename Io>
void keys(Io& io, Compliance& compliance) {
  io.required("ok", compliance.ok);
  io("remark", compliance.remark);
  io("marks", compliance.marks);
}

template <typename Io>
void keys(Io& io, PrecisionGoal& goal) {
  io.required("margin", goal.margin);
  io("max_repetitions", goal.max_repetitions);
}

template <typename Io>
void keys(Io& io, Precision& precision) {
  io.required("reached", precision.reached);
  io("margin", precision.margin);
}

template <typename Io>
void keys(Io& io, OrderEntry& entry) {
  io("warehouses", entry.warehouses);
  io("paced", entry.paced);
  io("nopm", entry.nopm);
  io("efficiency", entry.efficiency);
  io("limits", entry.limits);
  io("sustained", entry.sustained);
}

template <typename Io>
void keys(Io& io, LargestSustained& largest) {
  io("conditions", largest.conditions);
  io("cell", largest.cell);
}

template <typename Io>
void keys(Io& io, HotRows& rows) {
  io("count", rows.count);
  io("round_trips", rows.round_trips);
}

template <typename Io>
void keys(Io& io, Cell& cell) {
  io.required("conditions", cell.conditions);
  io.required("task", cell.task);
  io("isolation", cell.isolation);
  io("scheduler", cell.scheduler);
  io("threads", cell.threads);
  io("clients", cell.clients);
  io("connections", cell.connections);
  io("style", cell.style);
  io("settings", cell.settings);
  for (const auto& [axis, value] : cell.conditions.values()) {
    if (plan::find_axis(axis) != nullptr) io.derived(axis.c_str(), value);
  }
  io("transactions", cell.transactions);
  io("duration_ms", cell.duration_ms);
  io("warmup_ms", cell.warmup_ms);
  io("max_tries", cell.max_tries);
  io("deadline_ms", cell.deadline_ms);
  io("rtt_ms", cell.rtt_ms);
  io("relay_lag_ms", cell.relay_lag_ms);
  io("flush_ms", cell.flush_ms);
  io("hot_rows", cell.hot_rows);
  io.required("status", cell.status);
  io("error", cell.error);
  io.required("runs", cell.runs);
  io("summary", cell.summary);
  io("errors", cell.errors);
  io("scripts", cell.scripts);
  io("statements", cell.statements);
  io("checks", cell.checks);
  keys(io, cell.observed);
  io("findings", cell.findings);
  io("against_baseline", cell.against_baseline);
  io("compliance", cell.compliance);
  io("precision", cell.precision);
  io("could_lose", cell.could_lose);
  io("order_entry", cell.order_entry);
  io("notes", cell.notes);
  io("histograms", cell.histograms);
}

template <typename Io>
void keys(Io& io, Environment& environment) {
  io("version", environment.version);
  io("started", environment.started);
  io("command", environment.command);
  io("target_arguments", environment.target_arguments);
  io("seed", environment.seed);
  io("repetitions", environment.repetitions);
  io("host", environment.host);
  io("system", environment.system);
  io("cpu", environment.cpu);
  io("cores", environment.cores);
  io("memory_mb", environment.memory_mb);
  io("libpq", environment.libpq);
}

template <typename Io>
void keys(Io& io, Target& target) {
  io("name", target.name);
  io("throwaway", target.throwaway);
  io("version", target.version);
  io("fsync", target.fsync);
  io("flush_ms", target.flush_ms);
  io("simulated_disk", target.simulated_disk);
  io("settings", target.settings);
  io("label", target.label);
  io("pooler", target.pooler);
  io("data", target.data);
}

template <typename Io>
void keys(Io& io, SourceFile& file) {
  io("name", file.name);
  io("text", file.text);
}

template <typename Io>
void keys(Io& io, Task& task) {
  io("name", task.name);
  io("description", task.description);
  io("styles", task.styles);
  io("damage", task.damage);
  io("files", task.files);
  io("arguments", task.arguments);
  io("indexed_task", task.indexed_task);
}

template <typename Io>
void keys(Io& io, ProbeStep& step) {
  io("connection", step.connection);
  io("sql", step.sql);
  io("anomalous", step.anomalous);
  io("returned", step.returned);
  io("blocked_by", step.blocked_by);
  io("resumed_after", step.resumed_after);
  io("sqlstate", step.sqlstate);
  io("error", step.error);
}

template <typename Io>
void keys(Io& io, Probe& probe) {
  io.required("isolation", probe.isolation);
  io.derived("allowed", probe.allowed());
  io.required("prevented_by", probe.prevented_by);
  io("decided_at", probe.decided_at);
  io("steps", probe.steps);
}

template <typename Io>
void keys(Io& io, Anomaly& anomaly) {
  io.required("name", anomaly.name);
  io("plain_name", anomaly.plain_name);
  io("description", anomaly.description);
  io("probes", anomaly.probes);
}

template <typename Io>
void keys(Io& io, Results& results) {
  io("complete", results.complete);
  io("environment", results.environment);
  io("targets", results.targets);
  io("axes", results.axes);
  io("notes", results.notes);
  io("baseline", results.baseline);
  io("requirements", results.requirements);
  io("precision", results.precision);
  io("anomalies", results.anomalies);
  io("watch", results.watch);
  io("tunings", results.tunings);
  io("largest_sustained", results.largest_sustained);
  io("tasks", results.tasks);
  io.required("cells", results.cells);
}

}  // namespace pgconc::results
