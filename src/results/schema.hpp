#pragma once

#include "exploration_schema.hpp"
#include "keys.hpp"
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

PGCONC_PLAIN(Histogram::Sparse, min_ns, max_ns, sum_ns, buckets)
PGCONC_PLAIN(Lag, write_bytes, flush_bytes, replay_bytes, write_ms, flush_ms, replay_ms)
PGCONC_PLAIN(Replication, standbys, synchronous, peak)
PGCONC_PLAIN(Wait, type, event, samples, share)
PGCONC_PLAIN(Sampling, polls, lock_polls, idle_in_transaction, cpu_us, machine_ticks,
             machine_idle_ticks, lock_samples)
PGCONC_PLAIN(OldSnapshot, holder, age_ms, transactions)
PGCONC_PLAIN(Phase, tps, p99_ms, failed, unexpected)
PGCONC_PLAIN(Gap, kind, script, reason)
PGCONC_PLAIN(EventLock, table, mode, held_ms, waited_ms, blocks_rows, blocked)
PGCONC_PLAIN(EventStatement, file, line, sql, start_ms, took_ms, waited_ms, locks, rewrote,
             safer_form)
PGCONC_PLAIN(Impact, name, stall_ms, failed, p99_ms, max_ms)
PGCONC_PLAIN(Event, what, start_ms, length_ms, error, before, during, after, standstill_ms,
             recovery_ms, statements, scripts)
PGCONC_PLAIN(Ledger, acknowledged, lost, lost_span_ms, unknown_committed, unknown_absent,
             first_write_ms)
PGCONC_PLAIN(ServerCounters, deadlocks, wal_bytes, wal_flushes, checkpoints)
PGCONC_PLAIN(TableActivity, name, seq_scans, index_scans, rows_written, lock_waits,
             predicate_locked)
PGCONC_PLAIN(WaitInterval, start_ms, length_ms, polls, samples)
PGCONC_PLAIN(Timeline, waits, checkpoints_ms, lag)
PGCONC_PLAIN(Finding, id, text, command, subject, weight, summary)
PGCONC_PLAIN(BaselineGate, threshold, latency_threshold, needs_partners, outcome)
PGCONC_PLAIN(OrderEntry, warehouses, paced, nopm, efficiency, limits, sustained)
PGCONC_PLAIN(LargestSustained, conditions, cell)
PGCONC_PLAIN(HotRows, count, round_trips)
PGCONC_PLAIN(Environment, version, started, command, target_arguments, seed, repetitions, host,
             system, cpu, cores, memory_mb, libpq, lists_statements)
PGCONC_PLAIN(PartRun, count, p50_ms, p99_ms)
PGCONC_PLAIN(TableScan, table, index)
PGCONC_PLAIN(PartFindings, runs, against_baseline, plan, scans, buffers)
PGCONC_PLAIN(TargetRecord, name, throwaway, version, fsync, flush_ms, simulated_disk, settings,
             label, pooler, data)
PGCONC_PLAIN(SourceFile, name, text)
PGCONC_PLAIN(TaskRecord, name, description, styles, damage, files, arguments, indexed_task,
             variants)
PGCONC_PLAIN(ProbeStep, connection, sql, anomalous, returned, blocked_by, resumed_after, sqlstate,
             error)

template <typename Io>
void keys(Io& io, Estimate& object) {
  io.required("mean", object.mean);
  PGCONC_KEYS(stddev, ci95);
}

template <typename Io>
void keys(Io& io, SeriesPoint& object) {
  io.required("start_ms", object.start_ms);
  io.required("length_ms", object.length_ms);
  PGCONC_KEYS(committed, failed, retries, p50_ms, p99_ms, unknown);
}

template <typename Io>
void keys(Io& io, LagPoint& object) {
  PGCONC_KEYS(at_ms);
  keys(io, static_cast<Lag&>(object));
  PGCONC_KEYS(replayed_bytes);
}

template <typename Io>
void keys(Io& io, Observation& object) {
  PGCONC_KEYS(waits, sampling, server, tables, replication, blocking, old_snapshot);
  io.derived("enough_samples", object.has_enough_samples());
}

template <typename Io>
void keys(Io& io, Summary& object) {
  PGCONC_KEYS(elapsed_ms, tps, latency_ms, service_ms, pool_wait_ms);
  keys(io, static_cast<Counters&>(object));
  keys(io, static_cast<Incidents&>(object));
  PGCONC_KEYS(anomalies, lost_commits, connect_ms, stall_ms, pooler_wait_ms);
}

template <typename Io>
void keys(Io& io, Part& object) {
  PGCONC_KEYS(name);
  keys(io, static_cast<Counters&>(object));
  keys(io, object.of_cell);
  PGCONC_KEYS(stall_ms);
  io.derived("count", object.latency.count());
  io.derived("latency_ms", percentiles_of(object.latency));
  io("histogram", object.latency);
}

template <typename Io>
void keys(Io& io, Check& object) {
  PGCONC_KEYS(name);
  io.required("ok", object.ok);
  PGCONC_KEYS(detail, failed_runs);
}

template <typename Io>
void keys(Io& io, Watch& object) {
  io.required("elapsed_ms", object.elapsed_ms);
  keys(io, object.observed);
  PGCONC_KEYS(timeline, findings);
}

template <typename Io>
void keys(Io& io, Baseline& object) {
  io.required("axis", object.axis);
  io.required("value", object.value);
}

template <typename Io>
void keys(Io& io, Change& object) {
  io.required("verdict", object.verdict);
  PGCONC_KEYS(ratio, ci95, p, detectable, remark);
}

template <typename Io>
void keys(Io& io, BaselineChange& object) {
  PGCONC_KEYS(cell);
  keys(io, static_cast<Change&>(object));
  PGCONC_KEYS(latency);
}

template <typename Io>
void keys(Io& io, Tuning& object) {
  io.required("setting", object.setting);
  PGCONC_KEYS(conditions, probes, winner, reference, gain, is_capacity, low, high, highest, limit,
              first_miss, gave_way);
}

template <typename Io>
void keys(Io& io, RequirementResult& object) {
  PGCONC_KEYS(requirement);
  io.required("ok", object.ok);
  PGCONC_KEYS(measured, unit);
}

template <typename Io>
void keys(Io& io, Compliance& object) {
  io.required("ok", object.ok);
  PGCONC_KEYS(remark, marks);
}

template <typename Io>
void keys(Io& io, PrecisionGoal& object) {
  io.required("margin", object.margin);
  PGCONC_KEYS(max_repetitions);
}

template <typename Io>
void keys(Io& io, Precision& object) {
  io.required("reached", object.reached);
  PGCONC_KEYS(margin);
}

template <typename Io>
void keys(Io& io, Cell& object) {
  io.required("conditions", object.conditions);
  io.required("task", object.task);
  PGCONC_KEYS(isolation, scheduler, threads, clients, connections, style, settings, transport);
  for (const auto& [axis, value] : object.conditions.values()) {
    if (plan::find_axis(axis) != nullptr) io.derived(axis.c_str(), value);
  }
  PGCONC_KEYS(transactions, duration_ms, warmup_ms, max_tries, deadline_ms, rtt_ms, relay_lag_ms,
              flush_ms, hot_rows);
  io.required("status", object.status);
  PGCONC_KEYS(error);
  io.required("runs", object.runs);
  PGCONC_KEYS(summary, errors, scripts, statements, checks);
  keys(io, object.observed);
  PGCONC_KEYS(findings, against_baseline, compliance, precision, could_lose, order_entry, notes,
              row_counts, untested, conflicts, remedy, copy_from, stops_when_precise, histograms);
}

template <typename Io>
void keys(Io& io, Probe& object) {
  io.required("isolation", object.isolation);
  io.derived("allowed", object.allowed());
  io.required("prevented_by", object.prevented_by);
  PGCONC_KEYS(decided_at, steps);
}

template <typename Io>
void keys(Io& io, Anomaly& object) {
  io.required("name", object.name);
  PGCONC_KEYS(plain_name, description, probes);
}

template <typename Io>
void keys(Io& io, Results& object) {
  PGCONC_KEYS(complete, environment, targets, axes, notes, baseline, gate, requirements, precision,
              anomalies, watch, exploration, further_explorations, tunings, largest_sustained,
              tasks);
  io.required("cells", object.cells);
}

}  // namespace pgconc::results
