#include "pgconc/analysis/requirements.hpp"

#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::analysis {
namespace {

/// Failures can be quick, so good latencies alone prove nothing.
std::string disqualification(const Cell& cell) {
  if (std::string reason = unfinished(cell); !reason.empty()) return reason;
  if (cell.summary.committed + cell.summary.rolled_back == 0) return "completed no transaction";
  return unsound(cell);
}

bool is_about(const Requirement& requirement, std::string_view harm) {
  const char* const figure = harm == "deadlock" ? "deadlocks"
                             : harm == "error"  ? "failed"
                                                : "anomalies";
  return requirement.unit.empty() && starts_with(requirement.text, figure);
}

bool is_counted(const results::RaceFinding& finding, const Requirement& requirement,
                const results::ExploredLevel& level) {
  return !finding.accepted && is_about(requirement, finding.harm) &&
         contains(finding.levels, level.isolation);
}

bool level_meets(const results::Exploration& exploration, const results::ExploredLevel& level,
                 const Requirement& requirement) {
  const auto count = count_if(exploration.findings, [&](const auto& finding) {
    return is_counted(finding, requirement, level);
  });
  return requirement.holds(static_cast<double>(count), requirement.limit);
}

}  // namespace

std::vector<Requirement> requirements_of(const results::Results& results) {
  if (results.requirements.empty()) return {};
  return parse_requirements(join(results.requirements, ","));
}

bool applies_to_exploration(const Requirement& requirement) {
  return is_about(requirement, "wrong_data") || is_about(requirement, "deadlock") ||
         is_about(requirement, "error");
}

bool breaks_requirement(const results::Results& results, const results::Exploration& exploration,
                        const results::RaceFinding& finding) {
  for (const Requirement& requirement : requirements_of(results)) {
    for (const results::ExploredLevel& level : exploration.levels) {
      if (is_counted(finding, requirement, level) && !level_meets(exploration, level, requirement))
        return true;
    }
  }
  return false;
}

bool allows_failures(const std::vector<Requirement>& requirements) {
  return any_of(requirements, std::mem_fn(&Requirement::bounds_failures));
}

results::Compliance compliance_of(const Cell& cell, const std::vector<Requirement>& requirements) {
  results::Compliance compliance;
  compliance.remark = disqualification(cell);
  compliance.ok = compliance.remark.empty();
  const bool may_fail = allows_failures(requirements);
  for (const Requirement& requirement : requirements) {
    const std::optional<double> measured = requirement.measure(cell);
    const bool ok = measured && requirement.holds(*measured, requirement.limit);
    compliance.marks.push_back({requirement.text, ok, measured, requirement.unit});
    if (ok && compliance.remark.empty() && !may_fail && requirement.measure_with_failures &&
        !requirement.holds(requirement.measure_with_failures(cell).value(), requirement.limit)) {
      compliance.remark = "failed too often for " + requirement.text;
    }
    compliance.ok = compliance.ok && ok && compliance.remark.empty();
  }
  return compliance;
}

void apply_requirements(results::Results& results, const std::vector<Requirement>& requirements) {
  results.requirements = mapped(requirements, &Requirement::text);
  for (Cell& cell : results.cells) {
    if (cell.status != results::Status::skipped)
      cell.compliance = compliance_of(cell, requirements);
  }
}

std::vector<PoolSweep> pool_sweeps(const results::Results& results) {
  const Cells marked = filtered(pointers_to(results.cells), [&](const Cell* cell) {
    return cell->compliance && !is_passed_over(results, *cell);
  });
  const auto all_but_pool = [&](const Cell* cell) {
    const bool by_pooler = contains(results.axes, plan::pool_size_axis) &&
                           cell->conditions.integer(plan::pool_size_axis);
    return cell->conditions.without(by_pooler ? plan::pool_size_axis : "connections");
  };
  return mapped(grouped_by(marked, all_but_pool), [](Cells cells) {
    sort_by(cells, [](const Cell* cell) {
      return std::pair(cell->conditions.integer(plan::pool_size_axis), cell->connections);
    });
    auto* const passing = first_where(cells, [](const Cell* cell) { return cell->compliance->ok; });
    return PoolSweep{cells, passing == nullptr ? nullptr : *passing};
  });
}

bool meets_requirements(const results::Results& results) {
  if (results.requirements.empty()) return true;
  for (const results::Exploration* exploration : results.explorations()) {
    for (const Requirement& requirement : requirements_of(results)) {
      const auto meets = [&](auto& level) { return level_meets(*exploration, level, requirement); };
      if (!applies_to_exploration(requirement) || !all_of(exploration->levels, meets)) return false;
    }
  }
  if (results.exploration) return true;
  for (const results::Tuning& tuning : results.tunings) {
    if (tuning.is_capacity && !tuning.winner) return false;
  }
  const std::vector<PoolSweep> sweeps = pool_sweeps(results);
  return !sweeps.empty() && all_of(sweeps, std::mem_fn(&PoolSweep::smallest_passing));
}

}  // namespace pgconc::analysis
