#include <cmath>

#include "pgconc/bench/transaction_log.hpp"

namespace pgconc::bench {

void Moments::add(Duration time) {
  const auto value = static_cast<double>(time / std::chrono::microseconds(1));
  *this += {1, value, value * value, value, value};
}

Moments& Moments::operator+=(const Moments& other) {
  if (other.count == 0) return *this;
  min = count == 0 ? other.min : std::min(min, other.min);
  max = std::max(max, other.max);
  count += other.count;
  sum += other.sum;
  sum_of_squares += other.sum_of_squares;
  return *this;
}

double Moments::mean_ms() const {
  return count == 0 ? 0 : sum / static_cast<double>(count) / 1000;
}

double Moments::deviation_ms() const {
  if (count == 0) return 0;
  const double mean_square = sum_of_squares / static_cast<double>(count) / 1e6;
  return std::sqrt(std::max(mean_square - mean_ms() * mean_ms(), 0.0));
}

void TransactionTotals::add(const engine::EndedTransaction& transaction) {
  using Outcome = engine::EndedTransaction::Outcome;
  retries += transaction.retries;
  retried += transaction.retries > 0 ? 1 : 0;
  skipped += transaction.outcome == Outcome::skipped ? 1 : 0;
  serialization_failures += transaction.outcome == Outcome::serialization_failure ? 1 : 0;
  deadlocks += transaction.outcome == Outcome::deadlock ? 1 : 0;
  if (transaction.outcome != Outcome::done) return;
  latency.add(transaction.latency);
  lag.add(transaction.lag);
}

TransactionTotals& TransactionTotals::operator+=(const TransactionTotals& other) {
  latency += other.latency;
  lag += other.lag;
  skipped += other.skipped;
  retried += other.retried;
  retries += other.retries;
  serialization_failures += other.serialization_failures;
  deadlocks += other.deadlocks;
  return *this;
}

}  // namespace pgconc::bench
