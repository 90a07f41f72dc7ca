
#include <utility>
#include <vector>

#include "pgconc/base/random.hpp"
#include "rounds.hpp"

namespace pgconc::bench {
namespace {

/// The inputs of runs take the streams from 0 up.
constexpr std::uint64_t order_stream = ~std::uint64_t{0};

/// Standbys are copied from the primary, large tables are rewritten to be logged or unlogged, and
/// a set-up that has a reset runs again for other variables.
plan::Conditions slow_to_switch(const Job& job, const plan::PlannedCell& cell) {
  const workloads::Task& task = job.tasks[cell.task];
  const bool keeps_setup = task.setup && task.reset;
  const bool keeps_tables = keeps_setup || task.source.large_tables != nullptr;
  plan::Conditions kept;
  for (const auto& [axis, value] : cell.conditions.values()) {
    if (axis == plan::replicas_axis || (keeps_tables && axis == plan::unlogged_axis) ||
        (keeps_setup && plan::variable_of(axis))) {
      kept.set(axis, value);
    }
  }
  return kept.essential();
}

}  // namespace

std::vector<std::size_t> run_order(const Job& job, std::vector<std::size_t> cells,
                                   std::int64_t round) {
  // Fisher and Yates's shuffle: std::shuffle differs between standard libraries.
  Random random(Random::derive(Random::derive(job.options.seed, order_stream), round));
  for (std::size_t left = cells.size(); left > 1; --left) {
    std::swap(cells[left - 1], cells[random.up_to(left - 1)]);
  }
  const auto groups = grouped_by(
      cells, [&](std::size_t cell) { return slow_to_switch(job, job.plan.cells[cell]); });
  cells.clear();
  for (const auto& group : groups) cells.insert(cells.end(), group.begin(), group.end());
  return cells;
}

}  // namespace pgconc::bench
