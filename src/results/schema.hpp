#pragma once

#include "keys.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/results/exploration.hpp"
#include "pgconc/results/results.hpp"

/// The keys of the results file, listed once for both reading and writing. `Io` offers:
///   io(key, member)         a reader that misses the key leaves the member as it is
///   io.derived(key, value)  a key that is written for other programs, and never read
/// A key is never removed or given another meaning.
namespace pgconc::results {

/// The keys without which an object is damaged.
template <typename T>
Strings required_keys() {
  if (std::is_same_v<T, Run>) return {"elapsed_ms", "tps"};
  if (std::is_same_v<T, Estimate>) return {"mean"};
  if (std::is_same_v<T, SeriesPoint>) return {"start_ms", "length_ms"};
  if (std::is_same_v<T, Check>) return {"ok"};
  if (std::is_same_v<T, Watch>) return {"elapsed_ms"};
  if (std::is_same_v<T, Baseline>) return {"axis", "value"};
  if (std::is_same_v<T, Change>) return {"verdict"};
  if (std::is_same_v<T, Tuning>) return {"setting"};
  if (std::is_same_v<T, RequirementResult>) return {"ok"};
  if (std::is_same_v<T, Compliance>) return {"ok"};
  if (std::is_same_v<T, PrecisionGoal>) return {"margin"};
  if (std::is_same_v<T, Precision>) return {"reached"};
  if (std::is_same_v<T, Cell>) return {"conditions", "task", "status", "runs"};
  if (std::is_same_v<T, Probe>) return {"isolation", "prevented_by"};
  if (std::is_same_v<T, Anomaly>) return {"name"};
  if (std::is_same_v<T, Results>) return {"cells"};
  if (std::is_same_v<T, ExploredLevel>) return {"isolation"};
  return {};
}

/// For the structs that list their own members.
template <typename Io, typename T, typename = std::enable_if_t<has_fields<T>>>
void keys(Io& io, T& value) {
  T::fields([&](auto key, auto member, auto... /*rule*/) {
    if constexpr (std::is_same_v<decltype(key), Inline>) {
      keys(io, value.*member);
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
PGCONC_PLAIN(ConflictPair, cause, reader, writer, table, index, lock)
PGCONC_PLAIN(Estimate, mean, stddev, ci95)
PGCONC_PLAIN(SeriesPoint, start_ms, length_ms, committed, failed, retries, p50_ms, p99_ms, unknown)
PGCONC_PLAIN(Check, name, ok, detail, failed_runs)
PGCONC_PLAIN(Baseline, axis, value)
PGCONC_PLAIN(Change, verdict, ratio, ci95, p, detectable, remark)
PGCONC_PLAIN(Tuning, setting, conditions, probes, winner, reference, gain, is_capacity, low, high,
             highest, limit, first_miss, gave_way)
PGCONC_PLAIN(RequirementResult, requirement, ok, measured, unit)
PGCONC_PLAIN(Compliance, ok, remark, marks)
PGCONC_PLAIN(PrecisionGoal, margin, max_repetitions)
PGCONC_PLAIN(Precision, reached, margin)
PGCONC_PLAIN(Anomaly, name, plain_name, description, probes)
PGCONC_PLAIN(Results, complete, environment, targets, axes, notes, baseline, gate, requirements,
             precision, anomalies, watch, exploration, further_explorations, tunings,
             largest_sustained, tasks, cells)
PGCONC_PLAIN(SourceFile, name, text)
PGCONC_PLAIN(TaskRecord, name, description, styles, damage, files, arguments, indexed_task,
             variants)
PGCONC_PLAIN(ProbeStep, connection, sql, anomalous, returned, blocked_by, resumed_after, sqlstate,
             error)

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
void keys(Io& io, Watch& object) {
  PGCONC_KEYS(elapsed_ms);
  keys(io, object.observed);
  PGCONC_KEYS(timeline, findings);
}

template <typename Io>
void keys(Io& io, BaselineChange& object) {
  PGCONC_KEYS(cell);
  keys(io, static_cast<Change&>(object));
  PGCONC_KEYS(latency);
}

template <typename Io>
void keys(Io& io, Cell& object) {
  PGCONC_KEYS(conditions, task, isolation, scheduler, threads, clients, connections, style,
              settings, transport);
  for (const auto& [axis, value] : object.conditions.values()) {
    if (plan::find_axis(axis) != nullptr) io.derived(axis.c_str(), value);
  }
  PGCONC_KEYS(transactions, duration_ms, warmup_ms, max_tries, deadline_ms, rtt_ms, relay_lag_ms,
              flush_ms, hot_rows, status, error, runs, summary, errors, scripts, statements,
              checks);
  keys(io, object.observed);
  PGCONC_KEYS(findings, against_baseline, compliance, precision, could_lose, order_entry, notes,
              row_counts, untested, conflicts, remedy, copy_from, stops_when_precise, histograms);
}

template <typename Io>
void keys(Io& io, Probe& object) {
  PGCONC_KEYS(isolation);
  io.derived("allowed", object.allowed());
  PGCONC_KEYS(prevented_by, decided_at, steps);
}

// Those of an exploration.
PGCONC_PLAIN(ExploredStep, connection, file, line, sql, shown, values, returned, blocked_by,
             resumed_after, sqlstate, error, matters)
PGCONC_PLAIN(Departure, order, step, table, found, expected)
PGCONC_PLAIN(CounterExample, name, scripts, preambles, steps, departures, failed_check,
             has_placeholders, at_fault, start, findings)
PGCONC_PLAIN(Fix, script, file, diff, text)
PGCONC_PLAIN(Choice, name, isolation, levels, fixes, schedules, transactions, deadlock, error)
PGCONC_PLAIN(Untested, script, reason, accepted)
PGCONC_PLAIN(Remedy, kind, summary, fixes, schedules)
PGCONC_PLAIN(Reaction, isolation, retries, status)
PGCONC_PLAIN(RaceFinding, id, harm, summary, scripts, tables, levels, gone_at, source, remedies,
             may_not_repeat, accepted, new_scripts, reactions)

template <typename Io>
void keys(Io& io, ExploredLevel& object) {
  PGCONC_KEYS(isolation);
  io.derived("verdict", object.verdict());
  io.derived("deadlock", !object.deadlocks.empty());
  PGCONC_KEYS(schedules, transactions, aborts, counter_examples, deadlocks, errors);
}

template <typename Io>
void keys(Io& io, Exploration& object) {
  PGCONC_KEYS(task, scripts, requests, levels, findings, untested, lowest, lacks_transaction,
              choices, command, covered, ended, error, plays, pairs, pairs_played, elapsed_ms,
              dismissed, ignored_columns, never_committed, notes, setup, has_whole_setup,
              hides_values, accepted_not_found);
  // A file that has no list of gaps tells of them in other keys.
  if (object.untested.empty()) {
    for (const std::string& script : object.never_committed)
      object.untested.push_back({script, "it never committed"});
    if (object.covered == 0) object.untested.push_back({object.task, "the search ended too early"});
  }
  for (ExploredLevel& level : object.levels) level.has_gaps = !object.untested.empty();
  object.add_missing_findings();
}

}  // namespace pgconc::results
