#include "run_reporter.hpp"

#include <fmt/core.h>

#include "../terminal/console.hpp"
#include "pgconc/engine/engine.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::cli::pgbench {

void RunReporter::run_begins(const results::Results& results, std::size_t cell) {
  const bench::Job& job = benchmark_.job;
  ++begun_;
  cell_ = &job.plan.cells[cell];
  for (shares_.clear(); shares_.size() < sources_of(cell_->load);)
    shares_.emplace_back(job.tasks.front().scripts);
  if (const auto runs = static_cast<std::int64_t>(job.plan.cells.size()) * job.options.repetitions;
      runs > 1) {
    print_requested(fmt::format("pgconc: run {} of {}: {}", begun_, runs,
                                report::describe_cell(results, results.cells[cell])));
  }
  try {
    if (!settings_.has(option::no_vacuum)) vacuum();
  } catch (const std::runtime_error&) {
    // The run meets the same stop, or the same lost server, and the results keep the earlier runs.
    print_aside("\n");
  }
}

void RunReporter::vacuum() const {
  db::Session session(target_of(settings_), &stop_);
  const auto attempt = [&](std::string_view announcement, const Strings& statements) {
    print_aside(announcement);
    for (const std::string& sql : statements) {
      try {
        session.query(sql);
      } catch (const db::SqlError& error) {
        print_requested(
            fmt::format("pgbench: error: {}\npgbench: detail: the run goes on", error.what()));
      }
    }
    print_aside("end.\n");
  };
  attempt("starting vacuum...",
          {"VACUUM pgbench_branches", "VACUUM pgbench_tellers", "TRUNCATE pgbench_history"});
  if (settings_.has(flag::vacuum_all))
    attempt("starting vacuum pgbench_accounts...", {"VACUUM ANALYZE pgbench_accounts"});
}

void RunReporter::launched(const engine::Window& window) {
  start_ = reported_at_ = window.start;
  reported_ = {};
}

void RunReporter::ended(std::size_t source, const engine::EndedTransaction& transaction) {
  engine::EndedTransaction counted = transaction;
  // With no schedule, pgbench starts a transaction's clock once it is connected.
  if (!cell_->load.rate) counted.latency -= counted.connecting;
  Share& share = shares_[source];
  const MutexLock lock(share.mutex);
  share.tally.add(counted, benchmark_.latency_limit);
}

void RunReporter::set_back(std::size_t source, const engine::Setback& setback) {
  Share& share = shares_[source];
  MutexLock lock(share.mutex);
  share.tally.add(setback);
  lock.unlock();
  const bool is_fatal = setback.sequel == engine::Setback::Sequel::end_of_client;
  if (is_fatal) has_ended_a_client_ = true;
  if (is_fatal || prints_conflicts_) print_requested(setback_line(setback));
}

void RunReporter::run_goes_on(const results::LiveFigures& /*figures*/) {
  const TimePoint now = Clock::now();
  const bench::TransactionTotals totals = sum().totals();
  const std::string time =
      settings_.has(flag::progress_timestamp)
          ? fmt::format("{:.3f}", to_seconds(std::chrono::system_clock::now().time_since_epoch()))
          : fmt::format("{:.1f}", to_seconds(now - start_));
  print_aside(progress_line(benchmark_, *cell_, time, reported_, totals, now - reported_at_) +
              "\n");
  reported_ = totals;
  reported_at_ = now;
}

void RunReporter::finished(engine::RunResult& result) {
  if (stop_.requested() || result.failure) return;
  const results::Measurement& measurement = result.measurement;
  ++finished_;
  const plan::Limits& limits = cell_->load.limits;
  const bool is_whole = measurement.ended_clients.empty();
  if (!is_whole && limits.on_error == plan::OnError::end_run)
    return print_requested("pgbench: error: Run was aborted due to an error in a client");
  const Tally tally = sum();
  const Duration least = is_whole ? limits.duration.value_or(Duration::zero()) : Duration::zero();
  const Duration length = std::max(tally.last_end, start_ + least) - start_;
  print_result(report::printable(summary(benchmark_, *cell_, tally, length, measurement)));
  if (!is_whole)
    print_requested("pgbench: error: Run was aborted; the above results are incomplete.");
}

void RunReporter::warn(const std::string& text) {
  // To write to pgbench's own tables is what a built-in script is for.
  if (!benchmark_.files.empty() && warnings_.insert(text).second) print_warning(text);
}

void RunReporter::run_ended(const results::Results& results, std::size_t cell) {
  checkpoint_.save_if_due(results);
  if (const std::vector<results::Run>& runs = results.cells[cell].runs; !runs.empty()) {
    print_detail(fmt::format("pgconc: the run used {} ms of CPU, on the transport {}",
                             with_commas(runs.back().client_cpu_us / 1000, 1),
                             results.cells[cell].transport));
  }
}

Tally RunReporter::sum() {
  Tally all(benchmark_.job.tasks.front().scripts);
  for (Share& share : shares_) {
    const MutexLock lock(share.mutex);
    all += share.tally;
  }
  return all;
}

}  // namespace pgconc::cli::pgbench
