#include "log_writer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/lockfree/spsc_queue.hpp>
#include <deque>
#include <thread>

#include "log_file.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/engine/engine.hpp"

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;
using engine::EndedTransaction;

/// For all queues together: about 15 MB, and seconds of the fastest load.
constexpr std::size_t most_queued = std::size_t{1} << 18U;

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
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  ~LogWriter() override { halt(); }

  void launched(const engine::Window& window) override {
    for (TransactionLogFile& file : files_) file.start(since_1970(window.start));
    thread_ = std::thread([this] {
      // A worker may be slow to hand in a transaction that ended just before an interval did.
      while (halt_.sleep_for(20ms)) write(Clock::now() - 200ms);
    });
  }

  void ended(std::size_t number, const EndedTransaction& transaction) override {
    Source& source = sources_[number];
    if (options_.sampling_rate < 1 && source.random.fraction() >= options_.sampling_rate) return;
    if (!source.queue.push(transaction)) ++source.dropped;
  }

  void finished(engine::RunResult& result) override {
    results::Measurement& measurement = result.measurement;
    const TimePoint end = Clock::now();
    halt();
    write(end);
    std::int64_t dropped = 0;
    for (const Source& source : sources_) dropped += source.dropped;
    if (dropped > 0) {
      measurement.run.log_failures.push_back(
          fmt::format("the log {} lacks {}, since it could not be written fast enough. Use "
                      "--sampling-rate, or a faster disk",
                      files_.front().path(), counted(dropped, "transaction")));
    }
    for (const TransactionLogFile& file : files_) {
      measurement.run.logs.push_back(file.path());
      if (file.failure().empty()) continue;
      measurement.run.log_failures.push_back(
          fmt::format("the log {} was cut short: {}", file.path(), file.failure()));
    }
  }

 private:
  struct Source {
    Source(std::size_t capacity, std::uint64_t seed) : queue(capacity), random(seed) {}

    boost::lockfree::spsc_queue<EndedTransaction> queue;
    Random random;
    std::int64_t dropped = 0;
  };

  void halt() {
    halt_.request();
    if (thread_.joinable()) thread_.join();
  }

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
  Stop halt_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<engine::TransactionObserver> make_log_writer(const TransactionLogOptions& options,
                                                             const plan::Load& load,
                                                             std::uint64_t seed) {
  return std::make_unique<LogWriter>(options, load, seed);
}

}  // namespace pgconc::bench
