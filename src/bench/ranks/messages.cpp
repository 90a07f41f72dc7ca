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
PGCONC_FIELDS(plan::Limits, transactions, duration, warmup, max_tries, deadline, reconnect_wait,
              most_lag, on_error, counts_each_client, lets_finish, leaves_prepared)
PGCONC_FIELDS(plan::Share, rank, ranks, slots, clients)
PGCONC_FIELDS(plan::Load, scheduler, threads, clients, connections, protocol, style, batch_size,
              backoff, rate, limits, paced, first_client, share, levels, connects_each_time,
              transport)
PGCONC_FIELDS(engine::Endpoint, keywords, settings, pooling, reconnects)
PGCONC_FIELDS(pq::Server, host, address, port, started, seen)
PGCONC_FIELDS(pq::Backend, pid, pooled, server_start, seen)

/// Only rank 0 loads tables.
static void fields(Serializer& /*serializer*/, const workloads::LargeTables*& /*tables*/) {}

PGCONC_FIELDS(results::SourceFile, name, text)
PGCONC_FIELDS(results::HotRows, count, round_trips)
PGCONC_FIELDS(workloads::WeightedFile, file, weight)
PGCONC_FIELDS(workloads::TaskSource::Damage, name, count, permitted_at)
PGCONC_FIELDS(workloads::TaskSource::AsPgbench, seed, times_commands)
PGCONC_FIELDS(workloads::TaskSource, name, description, groups, built_in, is_named, scripts, styled,
              large_tables, driver, setup, reset, checks, final_check, expected, settings, by_index,
              indexed_task, hot_rows, damage, samples, as_pgbench)

PGCONC_FIELDS(results::CommitMarks, start_ms, tick_ms, words)
PGCONC_FIELDS(results::TimeSeries, step, slices)

PGCONC_FIELDS(RankInfo, version, host, cores, machine_cores)
PGCONC_FIELDS(Visit, keywords, environment)
PGCONC_FIELDS(TransactionLogOptions, prefix, suffix, sampling_rate, interval, names_failures,
              leaves_out_connecting)
PGCONC_FIELDS(RunOrder, task, variables, load, endpoint, round_trip, seed, per_statement, log)
PGCONC_FIELDS(RankReply, trouble, problem, backends, measurement, lost, servers, is_running)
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
template std::string encode(RankCommand);
template std::string encode(RankReply);
template RankInfo decode(std::string);
template RankCommand decode(std::string);
template RankReply decode(std::string);

}  // namespace pgconc::bench::ranks
