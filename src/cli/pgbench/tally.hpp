#pragma once

#include "pgconc/bench/transaction_log.hpp"
#include "pgconc/script/script.hpp"

namespace pgconc::cli::pgbench {

/// What pgbench's summary says of a run. Unlike pgconc's own figures, its times leave out the
/// transactions that failed or never started.
struct Tally {
  struct Command {
    std::int64_t failures = 0;
    std::int64_t retries = 0;
  };
  struct Script {
    bench::TransactionTotals totals;
    std::vector<Command> commands;  ///< by `script::Script::listing`
  };

  explicit Tally(const std::vector<script::Script>& all);
  void add(const engine::EndedTransaction& transaction, std::optional<Duration> latency_limit);
  void add(const engine::Setback& setback);
  Tally& operator+=(const Tally& other);
  bench::TransactionTotals totals() const;

  std::vector<Script> scripts;
  std::int64_t late = 0;
  TimePoint last_end;
};

}  // namespace pgconc::cli::pgbench
