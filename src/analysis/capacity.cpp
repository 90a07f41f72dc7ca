#include "pgconc/analysis/capacity.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pgconc/analysis/order_entry.hpp"
#include "pgconc/analysis/tuning.hpp"

namespace pgconc::analysis {
namespace {

double load_of(const Cell& cell, const results::Tuning& tuning) {
  return plan::to_number(cell.conditions[tuning.setting]).value_or(0);
}

}  // namespace

bool keeps_up(const Cell& cell) {
  // A steady queue has some length too, which is about the root of the arrivals at most.
  return all_of(cell.runs, [](const results::Run& run) {
    const auto arrivals = static_cast<double>(run.ended() + run.backlog);
    return static_cast<double>(run.backlog) <= 0.01 * arrivals + std::sqrt(arrivals) / 2;
  });
}

std::string shortfall_of(const Cell& cell, const std::vector<Requirement>& requirements) {
  if (!keeps_up(cell)) return "the backlog grew";
  const results::Compliance compliance = compliance_of(cell, requirements);
  std::vector<results::RequirementResult> marks = compliance.marks;
  const std::optional<results::OrderEntry> entry = order_entry_of(cell);
  if (entry) results::add(marks, entry->limits);
  for (const results::RequirementResult& mark : marks) {
    if (mark.ok) continue;
    return fmt::format(
        "{} was missed{}", mark.requirement,
        mark.measured
            ? fmt::format(" ({}{}{})", with_commas(*mark.measured, *mark.measured < 100 ? 1 : 0),
                          mark.unit == "ms" ? " " : "", mark.unit)
            : "");
  }
  if (!compliance.ok) return "it " + compliance.remark;
  return entry && entry->paced && entry->sustained != true ? "too few new orders were done" : "";
}

Cells cells_of_search(const results::Results& results, const results::Tuning& tuning) {
  Cells cells = filtered(pointers_to(results.cells), [&](const Cell* cell) {
    return !cell->runs.empty() &&
           cell->conditions.without(plan::phase_axis).without(tuning.setting) == tuning.conditions;
  });
  sort_by(cells, [&](const Cell* each) { return load_of(*each, tuning); });
  return cells;
}

void explain_capacities(results::Results& results, const std::vector<Requirement>& requirements) {
  for (results::Tuning& tuning : results.tunings) {
    if (!tuning.is_capacity) continue;
    Cells cells = cells_of_search(results, tuning);
    // A pool is the harder the smaller it is.
    if (tuning.setting == plan::pool_size_axis) std::reverse(cells.begin(), cells.end());
    const Cell* const winner = cell_at(results, tuning.winner);
    auto* const miss = first_where(cells, [&](const Cell* cell) {
      const double gap = winner == nullptr ? 0 : load_of(*cell, tuning) - load_of(*winner, tuning);
      const bool is_harder =
          winner == nullptr || (tuning.setting == plan::pool_size_axis ? gap < 0 : gap > 0);
      return is_harder && !shortfall_of(*cell, requirements).empty();
    });
    if (miss != nullptr) {
      tuning.first_miss = *miss - results.cells.data();
      tuning.gave_way = shortfall_of(**miss, requirements);
      const auto is_own = [](const auto& finding) { return finding.id == "client_bound"; };
      if (tuning.limit == "found" && any_of((*miss)->findings, is_own)) tuning.limit = "client";
    }
    // What goes wrong far beyond the limit says nothing of it.
    for (const Cell* cell : cells) {
      const std::int64_t index = cell - results.cells.data();
      if (index != tuning.first_miss && index != tuning.winner)
        results.cells[index].findings.clear();
    }
  }
}

bool has_capacity_search(const results::Results& results) {
  return any_of(results.tunings, [](const results::Tuning& tuning) { return tuning.is_capacity; });
}

}  // namespace pgconc::analysis
