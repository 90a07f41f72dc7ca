#include "lines.hpp"

#include <fmt/core.h>

namespace pgconc::cli::pgbench {
namespace {

using bench::Moments;
using bench::TransactionTotals;

double percent(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

double per_second(std::int64_t count, Duration length) {
  return count == 0 ? 0 : static_cast<double>(count) / to_seconds(length);
}

Moments since(const Moments& before, const Moments& now) {
  return {now.count - before.count, now.sum - before.sum,
          now.sum_of_squares - before.sum_of_squares};
}

class SummaryWriter {
 public:
  SummaryWriter(const PgbenchPlan& run, const plan::PlannedCell& cell, const Tally& tally,
                Duration length, const results::Measurement& measurement)
      : run_(run),
        cell_(cell),
        task_(run.job.tasks.front()),
        load_(cell.load),
        tally_(tally),
        totals_(tally.totals()),
        length_(length),
        measurement_(measurement) {}

  std::string text() {
    add_conditions();
    if (totals_.all() == 0) return text_;
    add_failures("", totals_);
    if (const std::optional<Duration> limit = run_.latency_limit) {
      add("number of transactions above the {:.1f} ms latency limit: {}/{} ({:.3f}%)",
          to_milliseconds(*limit), tally_.late, totals_.done(),
          percent(tally_.late, totals_.done()));
    }
    add_times();
    std::size_t first_command = 0;
    for (std::size_t i = 0; i < task_.scripts.size(); ++i) {
      if (is_mix()) add_script(i);
      if (task_.source.as_pgbench.value().times_commands) add_commands(i, first_command);
      first_command += task_.scripts[i].listing.size();
    }
    return text_;
  }

 private:
  template <typename... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  bool is_mix() const { return task_.scripts.size() > 1; }
  bool may_retry() const { return load_.limits.max_tries != 1; }

  void add_conditions() {
    add("transaction type: {}", is_mix() ? "multiple scripts" : run_.titles[0]);
    add("scaling factor: {}", run_.layout.scale);
    if (!run_.layout.partition_method.empty()) {
      add("partition method: {}\npartitions: {}", run_.layout.partition_method,
          run_.layout.partitions);
    }
    add("query mode: {}", cell_.conditions.text("protocol"));
    add("number of clients: {}\nnumber of threads: {}", load_.clients, load_.threads);
    const plan::Limits& limits = load_.limits;
    if (limits.max_tries > 0) add("maximum number of tries: {}", limits.max_tries);
    if (limits.duration) {
      add("duration: {} s", *limits.duration / std::chrono::seconds(1));
      add("number of transactions actually processed: {}", totals_.done());
    } else {
      add("number of transactions per client: {}", limits.transactions);
      add("number of transactions actually processed: {}/{}", totals_.done(),
          limits.transactions * load_.clients);
    }
  }

  void add_failures(std::string_view indent, const TransactionTotals& totals) {
    const auto add_count = [&](std::string_view name, std::int64_t count) {
      add("{}number of {}: {} ({:.3f}%)", indent, name, count, percent(count, totals.all()));
    };
    add_count("failed transactions", totals.conflicts());
    if (run_.names_failures) {
      add_count("serialization failures", totals.serialization_failures);
      add_count("deadlock failures", totals.deadlocks);
    }
    if (may_retry()) {
      add_count("transactions retried", totals.retried);
      add("{}total number of retries: {}", indent, totals.retries);
    }
    if (load_.rate && run_.latency_limit) add_count("transactions skipped", totals.skipped);
  }

  void add_latency(std::string_view indent, const Moments& latency) {
    if (latency.count == 0) return;
    add("{0}latency average = {1:.3f} ms\n{0}latency stddev = {2:.3f} ms", indent,
        latency.mean_ms(), latency.deviation_ms());
  }

  void add_times() {
    if (load_.rate || run_.progress_interval || run_.latency_limit) {
      add_latency("", totals_.latency);
    } else {
      add("latency average = {:.3f} ms{}",
          to_milliseconds(length_) * static_cast<double>(load_.clients) /
              static_cast<double>(totals_.all()),
          totals_.conflicts() > 0 ? " (including failures)" : "");
    }
    if (load_.rate) {
      add("rate limit schedule lag: avg {:.3f} (max {:.3f}) ms", totals_.lag.mean_ms(),
          totals_.lag.max / 1000);
    }
    const double tps = per_second(totals_.done(), length_);
    if (load_.connects_each_time) {
      const results::Histogram& times = measurement_.histograms.connect;
      add("average connection time = {:.3f} ms", times.empty() ? 0 : to_milliseconds(times.mean()));
      add("tps = {:f} (including reconnection times)", tps);
    } else {
      add("initial connection time = {:.3f} ms", measurement_.first_connections_ms);
      add("tps = {:f} (without initial connection time)", tps);
    }
  }

  void add_script(std::size_t index) {
    std::int64_t weights = 0;
    for (const workloads::WeightedFile& script : task_.source.scripts) weights += script.weight;
    const std::int64_t weight = task_.source.scripts[index].weight;
    const TransactionTotals& totals = tally_.scripts[index].totals;
    add("SQL script {}: {}", index + 1, run_.titles[index]);
    add(" - weight: {} (targets {:.1f}% of total)", weight, percent(weight, weights));
    add(" - {} transactions ({:.1f}% of total)", totals.all(),
        percent(totals.all(), totals_.all()));
    if (totals.all() == 0) return;
    add(" - number of transactions actually processed: {} (tps = {:f})", totals.done(),
        per_second(totals.done(), length_));
    add_failures(" - ", totals);
    add_latency(" - ", totals.latency);
  }

  void add_commands(std::size_t index, std::size_t first) {
    constexpr std::size_t longest_line = 127;
    add("{}statement latencies in milliseconds{}:", is_mix() ? " - " : "",
        may_retry() ? ", failures and retries" : " and failures");
    const Strings& listing = task_.scripts[index].listing;
    for (std::size_t line = 0; line < listing.size(); ++line) {
      const Tally::Command& command = tally_.scripts[index].commands[line];
      const std::string_view shown =
          std::string_view(listing[line])
              .substr(0, starts_with(listing[line], "\\") ? SIZE_MAX : longest_line);
      add("   {:11.3f}  {:10}{} {}", measurement_.commands_ms.at(first + line), command.failures,
          may_retry() ? fmt::format(" {:10}", command.retries) : "",
          shown.substr(0, valid_utf8_prefix(shown)));
    }
  }

  const PgbenchPlan& run_;
  const plan::PlannedCell& cell_;
  const workloads::Task& task_;
  const plan::Load& load_;
  const Tally& tally_;
  TransactionTotals totals_;
  Duration length_;
  const results::Measurement& measurement_;
  std::string text_;
};

}  // namespace

std::string summary(const PgbenchPlan& run, const plan::PlannedCell& cell, const Tally& tally,
                    Duration length, const results::Measurement& measurement) {
  return SummaryWriter(run, cell, tally, length, measurement).text();
}

std::string progress_line(const PgbenchPlan& run, const plan::PlannedCell& cell,
                          const std::string& time, const TransactionTotals& before,
                          const TransactionTotals& now, Duration length) {
  const plan::Load& load = cell.load;
  const Moments latency = since(before.latency, now.latency);
  std::string line =
      fmt::format("progress: {} s, {:.1f} tps, lat {:.3f} ms stddev {:.3f}, {} failed", time,
                  per_second(latency.count, length), latency.mean_ms(), latency.deviation_ms(),
                  now.conflicts() - before.conflicts());
  if (load.rate) line += fmt::format(", lag {:.3f} ms", since(before.lag, now.lag).mean_ms());
  if (load.rate && run.latency_limit)
    line += fmt::format(", {} skipped", now.skipped - before.skipped);
  if (load.limits.max_tries != 1) {
    line += fmt::format(", {} retried, {} retries", now.retried - before.retried,
                        now.retries - before.retries);
  }
  return line;
}

std::string setback_line(const engine::Setback& setback) {
  const engine::ServerError& error = setback.error;
  if (setback.sequel != engine::Setback::Sequel::end_of_client) {
    // The engine's reason not to retry is none for pgbench.
    const std::string message = error.message.substr(0, error.message.rfind("; not retried"));
    return fmt::format(
        "pgbench: client {0} got an error in command {1} (SQL) of script {2}; ERROR:  {3}\n"
        "pgbench: client {0} {4} after the error",
        setback.client, setback.command, setback.kind, message,
        setback.sequel == engine::Setback::Sequel::retry ? "repeats the transaction"
                                                         : "ends the failed transaction");
  }
  if (error.sqlstate.empty()) {
    return fmt::format("pgbench: error: client {} aborted in command {} of script {}; {}",
                       setback.client, setback.command, setback.kind, error.message);
  }
  return fmt::format(
      "pgbench: error: client {} script {} aborted in command {}: ERROR:  {} (SQLSTATE {})",
      setback.client, setback.kind, setback.command, error.message, error.sqlstate);
}

}  // namespace pgconc::cli::pgbench
