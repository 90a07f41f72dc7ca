#include "tally.hpp"

namespace pgconc::cli::pgbench {

Tally::Tally(const std::vector<script::Script>& all) {
  for (const script::Script& script : all)
    scripts.push_back({{}, std::vector<Command>(script.listing.size())});
}

Tally& Tally::operator+=(const Tally& other) {
  for (std::size_t i = 0; i < scripts.size(); ++i) {
    scripts[i].totals += other.scripts[i].totals;
    for (std::size_t line = 0; line < scripts[i].commands.size(); ++line) {
      scripts[i].commands[line].failures += other.scripts[i].commands[line].failures;
      scripts[i].commands[line].retries += other.scripts[i].commands[line].retries;
    }
  }
  late += other.late;
  last_end = std::max(last_end, other.last_end);
  return *this;
}

bench::TransactionTotals Tally::totals() const {
  bench::TransactionTotals all;
  for (const Script& script : scripts) all += script.totals;
  return all;
}

Tallies::Tallies(const std::vector<script::Script>& scripts, const plan::Load& load,
                 std::optional<Duration> latency_limit)
    : scripts_(scripts), has_rate_(load.rate.has_value()), latency_limit_(latency_limit) {
  while (shares_.size() < engine::TransactionObserver::sources_of(load))
    shares_.emplace_back(scripts);
}

void Tallies::add(std::size_t source, engine::EndedTransaction transaction) {
  // With no schedule, pgbench starts a transaction's clock once it is connected.
  if (!has_rate_) transaction.latency -= transaction.connecting;
  const bool is_late = transaction.outcome == engine::EndedTransaction::Outcome::done &&
                       latency_limit_ && transaction.latency > *latency_limit_;
  Share& share = shares_[source];
  const MutexLock lock(share.mutex);
  Tally& tally = share.tally;
  tally.scripts[transaction.kind].totals.add(transaction);
  tally.late += is_late ? 1 : 0;
  tally.last_end = transaction.end;
}

void Tallies::add(std::size_t source, const engine::Setback& setback) {
  using Sequel = engine::Setback::Sequel;
  Share& share = shares_[source];
  const MutexLock lock(share.mutex);
  Tally& tally = share.tally;
  if (setback.sequel == Sequel::end_of_client) {
    tally.last_end = Clock::now();
    return;
  }
  Tally::Command& command = tally.scripts[setback.kind].commands.at(setback.command);
  ++(setback.sequel == Sequel::retry ? command.retries : command.failures);
}

Tally Tallies::sum() {
  Tally all(scripts_);
  for (Share& share : shares_) {
    const MutexLock lock(share.mutex);
    all += share.tally;
  }
  return all;
}

}  // namespace pgconc::cli::pgbench
