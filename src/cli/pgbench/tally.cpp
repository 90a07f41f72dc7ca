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

void Tally::add(const engine::EndedTransaction& transaction,
                std::optional<Duration> latency_limit) {
  scripts[transaction.kind].totals.add(transaction);
  if (transaction.outcome == engine::EndedTransaction::Outcome::done && latency_limit &&
      transaction.latency > *latency_limit)
    ++late;
  last_end = transaction.end;
}

void Tally::add(const engine::Setback& setback) {
  using Sequel = engine::Setback::Sequel;
  if (setback.sequel == Sequel::end_of_client) {
    last_end = Clock::now();
    return;
  }
  Command& command = scripts[setback.kind].commands.at(setback.command);
  ++(setback.sequel == Sequel::retry ? command.retries : command.failures);
}

}  // namespace pgconc::cli::pgbench
