#include "pgconc/results/observation.hpp"

#include <algorithm>
#include <tuple>

namespace pgconc::results {
namespace {

std::int64_t samples_in(const Waits& waits) {
  std::int64_t total = 0;
  for (const Wait& wait : waits) total += wait.samples;
  return total;
}

void add(std::optional<std::int64_t>& sum, const std::optional<std::int64_t>& more) {
  sum = sum && more ? std::optional(*sum + *more) : std::nullopt;
}

void merge_tables(std::vector<TableActivity>& into, const std::vector<TableActivity>& from) {
  for (const TableActivity& table : from) {
    auto* const same =
        first_where(into, [&](const TableActivity& known) { return known.name == table.name; });
    if (same == nullptr) {
      into.push_back(table);
      continue;
    }
    add(same->seq_scans, table.seq_scans);
    add(same->index_scans, table.index_scans);
    add(same->rows_written, table.rows_written);
    same->lock_waits += table.lock_waits;
    same->predicate_locked += table.predicate_locked;
  }
}

}  // namespace

void Lag::raise_to(const Lag& other) {
  for (const auto bytes : {&Lag::write_bytes, &Lag::flush_bytes, &Lag::replay_bytes}) {
    this->*bytes = std::max(this->*bytes, other.*bytes);
  }
  for (const auto time : {&Lag::write_ms, &Lag::flush_ms, &Lag::replay_ms}) {
    this->*time = std::max(this->*time, other.*time);
  }
}

std::string Wait::name() const {
  return type == no_wait ? type : type + ":" + event;
}

void merge_waits(Waits& into, const Waits& from) {
  for (const Wait& wait : from) {
    auto* const same = first_where(into, [&](const Wait& known) {
      return known.type == wait.type && known.event == wait.event;
    });
    if (same == nullptr) {
      into.push_back(wait);
    } else {
      same->samples += wait.samples;
    }
  }
  const auto total = static_cast<double>(std::max<std::int64_t>(samples_in(into), 1));
  for (Wait& wait : into) wait.share = static_cast<double>(wait.samples) / total;
  std::sort(into.begin(), into.end(), [](const Wait& a, const Wait& b) {
    return std::tie(b.samples, a.type, a.event) < std::tie(a.samples, b.type, b.event);
  });
}

std::int64_t Observation::samples() const {
  return samples_in(waits);
}

void Observation::add_blocking(const std::vector<Blocking>& more) {
  results::add(blocking, more);
  for (Blocking& entry : blocking) {
    if (entry.is_deadlock() || sampling.lock_samples == 0) continue;
    entry.share = static_cast<double>(entry.count) / static_cast<double>(sampling.lock_samples);
  }
}

Observation& Observation::operator+=(const Observation& other) {
  merge_waits(waits, other.waits);
  sampling.polls += other.sampling.polls;
  sampling.lock_polls += other.sampling.lock_polls;
  sampling.idle_in_transaction += other.sampling.idle_in_transaction;
  sampling.cpu_us += other.sampling.cpu_us;
  sampling.machine_ticks += other.sampling.machine_ticks;
  sampling.machine_idle_ticks += other.sampling.machine_idle_ticks;
  sampling.lock_samples += other.sampling.lock_samples;
  add_blocking(other.blocking);
  if (other.old_snapshot &&
      (!old_snapshot || other.old_snapshot->transactions > old_snapshot->transactions))
    old_snapshot = other.old_snapshot;
  add(server.deadlocks, other.server.deadlocks);
  add(server.wal_bytes, other.server.wal_bytes);
  add(server.wal_flushes, other.server.wal_flushes);
  add(server.checkpoints, other.server.checkpoints);
  merge_tables(tables, other.tables);
  if (replication && other.replication) replication->peak.raise_to(other.replication->peak);
  if (!replication) replication = other.replication;
  return *this;
}

}  // namespace pgconc::results
