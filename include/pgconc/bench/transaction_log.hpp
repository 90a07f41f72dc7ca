#pragma once

#include <memory>
#include "pgconc/engine/transaction_observer.hpp"

namespace pgconc::bench {

/// For a log of transactions in pgbench's format.
struct TransactionLogOptions {
  std::string prefix = "pgbench_log";
  std::string suffix;  ///< after the PID; it tells the runs of a job apart
  double sampling_rate = 1;
  std::optional<Duration> interval;    ///< a line for each, in place of one for each transaction
  bool names_failures = true;          ///< otherwise a conflict is just "failed"
  bool leaves_out_connecting = false;  ///< from the latency
};

/// Of some times, in whole microseconds.
struct Moments {
  void add(Duration time);
  Moments& operator+=(const Moments& other);
  /// Both are zero without a value.
  double mean_ms() const;
  double deviation_ms() const;

  std::int64_t count = 0;
  double sum = 0;
  double sum_of_squares = 0;
  double min = 0;
  double max = 0;
};

/// Transactions as pgbench counts them. Only those that are `done` have times.
struct TransactionTotals {
  void add(const engine::EndedTransaction& transaction);
  TransactionTotals& operator+=(const TransactionTotals& other);

  std::int64_t done() const { return latency.count; }
  std::int64_t conflicts() const { return serialization_failures + deadlocks; }
  std::int64_t all() const { return done() + skipped + conflicts(); }

  Moments latency;
  Moments lag;
  std::int64_t skipped = 0;
  std::int64_t retried = 0;
  std::int64_t retries = 0;
  std::int64_t serialization_failures = 0;
  std::int64_t deadlocks = 0;
};

/// Writes the transaction log of one run, on a thread of its own. Workers only fill queues of a
/// fixed size: what does not fit is counted and left out, so a slow disk cannot slow the load.
/// `options` and `load` must outlive it. Throws `RunError` if a file cannot be created.
std::unique_ptr<engine::TransactionObserver> make_log_writer(const TransactionLogOptions& options,
                                                             const plan::Load& load,
                                                             std::uint64_t seed);

}  // namespace pgconc::bench
