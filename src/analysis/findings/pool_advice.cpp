#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/analysis/change.hpp"

namespace pgconc::analysis {
namespace {

/// With a connection for each client, a sweep of the clients is one of the pool.
bool differ_only_in_pool(const Cell& first, const Cell& second) {
  const auto rest = [](const Cell& cell) {
    const plan::Conditions others = cell.conditions.without("connections");
    return (cell.clients == cell.connections ? others.without("clients") : others).essential();
  };
  return rest(first) == rest(second) ||
         first.conditions.without("connections") == second.conditions.without("connections");
}

/// At a set pace throughput cannot tell.
double merit_of(const Cell& cell) {
  return has_set_pace(cell) ? 1 / p99_ms(cell).value_or(0) : mean_tps(cell).value_or(0);
}

}  // namespace

PoolAdvice advise_pool(const Evidence& evidence, std::int64_t size, const std::string& guess) {
  const Cell& cell = evidence.cell;
  const std::int64_t own = cell.connections;
  if (results::runs_application(cell)) return {};
  // A watch knows of no pool, and can test none.
  if (own == 0) return {guess};
  const bool is_smaller = size < own;
  if (size == own || size < 1 || (is_smaller && own < 4)) return {};
  const Cell* best = &cell;
  bool is_measured = false;
  for (const Cell& other : evidence.results.cells) {
    if (other.connections == own || !has_throughput(other) || !differ_only_in_pool(cell, other))
      continue;
    is_measured = is_measured || (other.connections < own) == is_smaller;
    if (merit_of(other) > merit_of(*best)) best = &other;
  }
  const bool goes_that_way = best != &cell && (best->connections < own) == is_smaller;
  if (goes_that_way && merit_of(*best) >= 1.05 * merit_of(cell)) {
    const auto figure = [](const Cell& of) {
      return has_set_pace(of) ? fmt::format("a p99 of {} ms", with_commas(1 / merit_of(of), 1))
                              : with_commas(merit_of(of)) + " tps";
    };
    const std::string sentence = fmt::format("A pool of {} did best: {} against {}.",
                                             best->connections, figure(*best), figure(cell));
    return {sentence, {}, true};
  }
  if (is_measured || best != &cell) return {};
  std::vector<plan::AxisValue> sizes = {std::min(size, own), std::max(size, own)};
  // The best size may lie between.
  if (own / 4 > 2 * size) sizes.insert(sizes.begin() + 1, own / 4);
  return {guess, vary("connections", std::move(sizes), own)};
}

}  // namespace pgconc::analysis
