#pragma once

#include <atomic>

#include <deque>
#include "../commands/checkpoint.hpp"
#include "flags.hpp"
#include "lines.hpp"
#include "pgconc/base/guarded.hpp"

namespace pgconc::cli::pgbench {

/// Does and prints around each run of the job what pgbench does around its only one.
class RunReporter final : public bench::Listener, private engine::TransactionObserver {
 public:
  /// All of these must outlive it.
  RunReporter(const OptionValues& settings, const PgbenchPlan& benchmark, Checkpoint& checkpoint,
              const Stop& stop)
      : settings_(settings), benchmark_(benchmark), checkpoint_(checkpoint), stop_(stop) {}

  bool has_ended_a_client() const { return has_ended_a_client_; }
  /// Whether every run that began came to its end, whatever became of its transactions.
  bool all_ran() const { return begun_ > 0 && finished_ == begun_; }

  void run_begins(const results::Results& results, std::size_t cell) override;
  engine::TransactionObserver* transaction_observer() override { return this; }
  std::optional<Duration> progress_interval() const override {
    return benchmark_.progress_interval;
  }
  void run_goes_on(const results::LiveFigures& figures) override;
  void warn(const std::string& text) override;
  void run_ended(const results::Results& results, std::size_t cell) override;

 private:
  /// Of one event loop. Another thread may read it at any time.
  struct alignas(64) Share {
    explicit Share(const std::vector<script::Script>& scripts) : tally(scripts) {}
    Mutex mutex;
    Tally tally GUARDED_BY(mutex);
  };

  void launched(const engine::Window& window) override;
  void ended(std::size_t source, const engine::EndedTransaction& transaction) override;
  void set_back(std::size_t source, const engine::Setback& setback) override;
  void finished(engine::RunResult& result) override;

  void vacuum() const;
  Tally sum();

  const OptionValues& settings_;
  const PgbenchPlan& benchmark_;
  Checkpoint& checkpoint_;
  const Stop& stop_;
  bool prints_conflicts_ = settings_.has(flag::verbose_errors);
  std::set<std::string> warnings_;
  std::int64_t begun_ = 0;
  std::int64_t finished_ = 0;
  std::atomic<bool> has_ended_a_client_{false};

  // Of the current run.
  const plan::PlannedCell* cell_ = nullptr;
  std::deque<Share> shares_;
  TimePoint start_;
  TimePoint reported_at_;
  bench::TransactionTotals reported_;
};

}  // namespace pgconc::cli::pgbench
