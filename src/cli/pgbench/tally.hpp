#pragma once

#include <deque>

#include "pgconc/base/guarded.hpp"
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
  Tally& operator+=(const Tally& other);
  bench::TransactionTotals totals() const;

  std::vector<Script> scripts;
  std::int64_t late = 0;
  TimePoint last_end;
};

/// A `Tally` for each event loop, which another thread may read at any time.
class Tallies {
 public:
  Tallies(const std::vector<script::Script>& scripts, const plan::Load& load,
          std::optional<Duration> latency_limit);

  void add(std::size_t source, engine::EndedTransaction transaction);
  void add(std::size_t source, const engine::Setback& setback);
  Tally sum();

 private:
  struct alignas(64) Share {
    explicit Share(const std::vector<script::Script>& scripts) : tally(scripts) {}

    Mutex mutex;
    Tally tally GUARDED_BY(mutex);
  };

  const std::vector<script::Script>& scripts_;
  bool has_rate_;
  std::optional<Duration> latency_limit_;
  std::deque<Share> shares_;
};

}  // namespace pgconc::cli::pgbench
