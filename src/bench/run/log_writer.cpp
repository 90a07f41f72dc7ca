
#include <unistd.h>

#include <boost/lockfree/spsc_queue.hpp>
#include <deque>

#include <fcntl.h>
#include <fmt/format.h>
#include <map>
#include <memory>
#include "pgconc/base/files.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/base/ticker.hpp"
#include "pgconc/bench/transaction_log.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;
using engine::EndedTransaction;

/// For all queues together: about 15 MB, and seconds of the fastest load.
constexpr std::size_t most_queued = std::size_t{1} << 18U;

/// One file of the log.
class TransactionLogFile {
 public:
  using Time = std::chrono::microseconds;  ///< since 1970

  /// Creates or empties it.
  TransactionLogFile(std::string name, const TransactionLogOptions& options, const plan::Load& load)
      : path(std::move(name)),
        options_(options),
        load_(load),
        descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (!descriptor_) throw_system_error("cannot create the log " + path);
  }

  /// Before all else. Intervals begin with the second that holds `time`.
  void start(Time time) { interval_start_ = std::chrono::floor<std::chrono::seconds>(time); }

  void add(const EndedTransaction& transaction, Time end) {
    if (!options_.interval) return add_line(transaction, end);
    // One that comes after its interval was written counts in the next, and so is not lost.
    const Time offset = std::max(end - interval_start_, Time::zero());
    const auto length = std::chrono::duration_cast<Time>(*options_.interval);
    intervals_[interval_start_ + offset / length * length].add(transaction);
  }

  /// Writes the transactions so far, or the intervals that have ended by `time`.
  void write(Time time) {
    while (options_.interval && interval_start_ + *options_.interval <= time) {
      add_line(intervals_[interval_start_]);
      intervals_.erase(interval_start_);
      interval_start_ += std::chrono::duration_cast<Time>(*options_.interval);
    }
    if (failure.empty() && !write_all(descriptor_.get(), text_)) failure = system_message(errno);
    text_.clear();
  }

  const std::string path;
  std::string failure;  ///< of a write, after which nothing is written

 private:
  void add_line(const EndedTransaction& transaction, Time end) {
    using Outcome = EndedTransaction::Outcome;
    constexpr std::string_view words[] = {"", "skipped", "serialization", "deadlock", "failed"};
    const auto out = std::back_inserter(text_);
    const bool is_done = transaction.outcome == Outcome::done;
    const bool is_named = options_.names_failures || transaction.outcome == Outcome::skipped;
    fmt::format_to(out, "{} {} ", load_.first_client + transaction.client, transaction.number);
    if (is_done) {
      fmt::format_to(out, "{}", transaction.latency / 1us);
    } else {
      text_ += words[static_cast<std::size_t>(is_named ? transaction.outcome : Outcome::failed)];
    }
    fmt::format_to(out, " {} {} {}", transaction.kind, end / 1s, (end % 1s).count());
    if (load_.rate) fmt::format_to(out, " {}", is_done ? transaction.lag / 1us : 0);
    if (load_.limits.max_tries != 1) fmt::format_to(out, " {}", transaction.retries);
    text_ += '\n';
  }

  void add_line(const TransactionTotals& totals) {
    const auto words = [](const Moments& moments) {
      return fmt::format("{:.0f} {:.0f} {:.0f} {:.0f}", moments.sum, moments.sum_of_squares,
                         moments.min, moments.max);
    };
    const bool named = options_.names_failures;
    text_ += fmt::format("{} {} {} {} {} {} {} {} {}\n", interval_start_ / 1s, totals.done(),
                         words(totals.latency), words(load_.rate ? totals.lag : Moments()),
                         totals.skipped, totals.retried, totals.retries,
                         named ? totals.serialization_failures : 0, named ? totals.deadlocks : 0);
  }

  const TransactionLogOptions& options_;
  const plan::Load& load_;
  Descriptor descriptor_;
  std::string text_;
  Time interval_start_{};  ///< of the earliest that is not yet written
  std::map<Time, TransactionTotals> intervals_;
};

class LogWriter final : public engine::TransactionObserver {
 public:
  LogWriter(const TransactionLogOptions& options, const plan::Load& load, std::uint64_t seed)
      : options_(options), load_(load) {
    const std::size_t sources = sources_of(load);
    while (sources_.size() < sources)
      sources_.emplace_back(most_queued / sources + 1, Random::derive(seed, sources_.size()));
    const std::size_t files = load.scheduler == plan::SchedulerKind::threads ? 1 : sources;
    const std::string path = fmt::format("{}.{}{}", options.prefix, getpid(), options.suffix);
    for (std::size_t i = 0; i < files; ++i)
      files_.emplace_back(i == 0 ? path : fmt::format("{}.{}", path, i), options, load);
  }

  void launched(const engine::Window& window) override {
    for (TransactionLogFile& file : files_) file.start(since_1970(window.start));
    // A worker may be slow to hand in a transaction that ended just before an interval did.
    ticker_.emplace(20ms, [this] { write(Clock::now() - 200ms); });
  }

  void ended(std::size_t number, const EndedTransaction& transaction) override {
    Source& source = sources_[number];
    if (options_.sampling_rate < 1 && source.random.fraction() >= options_.sampling_rate) return;
    if (!source.queue.push(transaction)) ++source.dropped;
  }

  void finished(engine::RunResult& result) override {
    results::Measurement& measurement = result.measurement;
    const TimePoint end = Clock::now();
    ticker_.reset();
    write(end);
    std::int64_t dropped = 0;
    for (const Source& source : sources_) dropped += source.dropped;
    if (dropped > 0) {
      measurement.run.log_failures.push_back(
          fmt::format("the log {} lacks {}, since it could not be written fast enough. Use "
                      "--sampling-rate, or a faster disk",
                      files_.front().path, counted(dropped, "transaction")));
    }
    for (const TransactionLogFile& file : files_) {
      measurement.run.logs.push_back(file.path);
      if (file.failure.empty()) continue;
      measurement.run.log_failures.push_back(
          fmt::format("the log {} was cut short: {}", file.path, file.failure));
    }
  }

 private:
  struct Source {
    Source(std::size_t capacity, std::uint64_t seed) : queue(capacity), random(seed) {}

    boost::lockfree::spsc_queue<EndedTransaction> queue;
    Random random;
    std::int64_t dropped = 0;
  };

  void write(TimePoint complete_until) {
    for (Source& source : sources_) {
      source.queue.consume_all([this](EndedTransaction transaction) {
        if (options_.leaves_out_connecting) transaction.latency -= transaction.connecting;
        file_of(transaction.client).add(transaction, since_1970(transaction.end));
      });
    }
    for (TransactionLogFile& file : files_) file.write(since_1970(complete_until));
  }

  /// As in pgbench, each file has clients with consecutive numbers, and the first files have more.
  TransactionLogFile& file_of(std::size_t client) {
    const std::size_t fewest = load_.clients / files_.size();
    const std::size_t larger = load_.clients % files_.size();
    return files_[client < larger * (fewest + 1) ? client / (fewest + 1)
                                                 : (client - larger) / fewest];
  }

  TransactionLogFile::Time since_1970(TimePoint time) const {
    return std::chrono::duration_cast<TransactionLogFile::Time>(time.time_since_epoch() +
                                                                clock_offset_);
  }

  const TransactionLogOptions& options_;
  const plan::Load& load_;
  Duration clock_offset_ =
      std::chrono::system_clock::now().time_since_epoch() - Clock::now().time_since_epoch();
  std::deque<Source> sources_;
  std::deque<TransactionLogFile> files_;
  std::optional<Ticker> ticker_;
};

}  // namespace

std::unique_ptr<engine::TransactionObserver> make_log_writer(const TransactionLogOptions& options,
                                                             const plan::Load& load,
                                                             std::uint64_t seed) {
  return std::make_unique<LogWriter>(options, load, seed);
}

}  // namespace pgconc::bench
