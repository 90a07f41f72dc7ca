#include "messages.hpp"

#include "serializer.hpp"

/// Members are taken by structured bindings, so that a struct that gains one stops compiling here
/// instead of losing it on the way.
#define PGCONC_FIELDS(Type, ...)                            \
  static void fields(Serializer& serializer, Type& value) { \
    auto& [__VA_ARGS__] = value;                            \
    serializer(__VA_ARGS__);                                \
  }

namespace pgconc::bench::ranks {

// NOLINTBEGIN(misc-use-anonymous-namespace): `Serializer` finds these by its own namespace.
PGCONC_FIELDS(plan::Backoff, low, high)
PGCONC_FIELDS(plan::Limits, transactions, duration, warmup, max_tries, deadline)
PGCONC_FIELDS(plan::Share, rank, ranks, slots, clients)
PGCONC_FIELDS(plan::Load, scheduler, threads, clients, connections, protocol, style, batch_size,
              backoff, rate, limits, paced, first_client, share)
PGCONC_FIELDS(engine::Endpoint, keywords, settings, pooling, reconnects)
PGCONC_FIELDS(pq::Server, host, address, port, started, seen)
PGCONC_FIELDS(pq::Backend, pid, pooled, server_start, seen)

/// Only rank 0 loads tables.
static void fields(Serializer& /*serializer*/, const workloads::LargeTables*& /*tables*/) {}

PGCONC_FIELDS(results::SourceFile, name, text)
PGCONC_FIELDS(results::HotRows, count, round_trips)
PGCONC_FIELDS(workloads::WeightedFile, file, weight)
PGCONC_FIELDS(workloads::TaskSource::Damage, name, count, permitted_at)
PGCONC_FIELDS(workloads::TaskSource, name, description, groups, built_in, scripts, styled,
              large_tables, order_entry, setup, reset, checks, final_check, expected, settings,
              by_index, indexed_task, hot_rows, damage)

PGCONC_FIELDS(results::RetryCauses, concurrent_update, dependency, deadlock)
PGCONC_FIELDS(results::Counters, committed, rolled_back, failed, unknown, retries, retries_by_cause)
PGCONC_FIELDS(results::Histograms, latency, service, pool_wait)
PGCONC_FIELDS(results::Outage, start_ms, length_ms, connections, cause)
PGCONC_FIELDS(results::Rank, rank, host, cores, threads, clients, connections, committed,
              client_cpu_us, machine_ticks, machine_idle_ticks)
PGCONC_FIELDS(results::NewOrders, nopm, committed, next_o_id_growth)
PGCONC_FIELDS(results::ErrorCount, sqlstate, count, message)
PGCONC_FIELDS(results::Check, name, ok, detail, failed_runs)
PGCONC_FIELDS(results::Incidents, cancelled, backlog, waiting, never_ran, partly_committed,
              unreplicated)
PGCONC_FIELDS(results::Slice, counters, latency)
PGCONC_FIELDS(results::TimeSeries, step, slices)

static void fields(Serializer& serializer, results::Part& part) {
  serializer(static_cast<results::Counters&>(part), part.name, part.latency);
}

/// What a rank measures, and `merge` reads. The rest is derived, or is rank 0's to see.
static void fields(Serializer& serializer, results::Run& run) {
  serializer(static_cast<results::Counters&>(run), run.elapsed_ms, run.client_cpu_us, run.warmup,
             run.drain, static_cast<results::Incidents&>(run), run.rtt_ms, run.relay_lag_ms,
             run.outages, run.new_orders, run.ranks);
}

PGCONC_FIELDS(results::Measurement, run, histograms, errors, scripts, statements, checks, series,
              notes)

PGCONC_FIELDS(RankInfo, version, host, cores, machine_cores)
PGCONC_FIELDS(Visit, keywords, environment)
PGCONC_FIELDS(Order, task, variables, load, endpoint, round_trip, seed, engine_seed, per_statement,
              grace)
PGCONC_FIELDS(Answer, trouble, problem, backends, measurement, lost, servers)
// NOLINTEND(misc-use-anonymous-namespace)

template <typename Message>
std::string encode(Message message) {
  Serializer serializer;
  serializer(message);
  return serializer.take();
}

template <typename Message>
Message decode(std::string bytes) {
  Serializer serializer(std::move(bytes));
  Message message;
  serializer(message);
  serializer.expect_end();
  return message;
}

template std::string encode(RankInfo);
template std::string encode(Command);
template std::string encode(Answer);
template RankInfo decode(std::string);
template Command decode(std::string);
template Answer decode(std::string);

}  // namespace pgconc::bench::ranks
