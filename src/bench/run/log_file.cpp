#include "log_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "pgconc/base/error.hpp"

namespace pgconc::bench {

using namespace std::chrono_literals;

TransactionLogFile::TransactionLogFile(std::string path, const TransactionLogOptions& options,
                                       const plan::Load& load)
    : path_(std::move(path)),
      options_(options),
      load_(load),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!descriptor_) throw_system_error("cannot create the log " + path_);
}

void TransactionLogFile::add(const engine::EndedTransaction& transaction, Time end) {
  if (!options_.interval) return add_line(transaction, end);
  // One that comes after its interval was written counts in the next, and so is not lost.
  const Time offset = std::max(end - interval_start_, Time::zero());
  const auto length = std::chrono::duration_cast<Time>(*options_.interval);
  intervals_[interval_start_ + offset / length * length].add(transaction);
}

void TransactionLogFile::write(Time time) {
  while (options_.interval && interval_start_ + *options_.interval <= time) {
    add_line(intervals_[interval_start_]);
    intervals_.erase(interval_start_);
    interval_start_ += std::chrono::duration_cast<Time>(*options_.interval);
  }
  if (failure_.empty() && !write_all(descriptor_.get(), text_)) failure_ = system_message(errno);
  text_.clear();
}

void TransactionLogFile::add_line(const engine::EndedTransaction& transaction, Time end) {
  using Outcome = engine::EndedTransaction::Outcome;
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

void TransactionLogFile::add_line(const TransactionTotals& totals) {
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

}  // namespace pgconc::bench
