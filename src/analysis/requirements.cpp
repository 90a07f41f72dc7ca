#include "pgconc/analysis/requirements.hpp"

#include "pgconc/analysis/change.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "pgconc/analysis/untested.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::analysis {
namespace {

using results::Cell;

/// Failures can be quick, so good latencies alone prove nothing.
std::string disqualification(const Cell& cell) {
  if (std::string reason = unfinished(cell); !reason.empty()) return reason;
  if (cell.summary.committed + cell.summary.rolled_back == 0) return "completed no transaction";
  if (std::string check = failed_check(cell); !check.empty()) return check;
  return found_no_rows(cell);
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
  const auto count =
      std::count_if(exploration.findings.begin(), exploration.findings.end(),
                    [&](const auto& finding) { return is_counted(finding, requirement, level); });
  return requirement.holds(static_cast<double>(count), requirement.limit);
}

bool exploration_meets(const results::Exploration& exploration, const Requirement& requirement) {
  return applies_to_exploration(requirement) &&
         std::all_of(exploration.levels.begin(), exploration.levels.end(), [&](const auto& level) {
           return level_meets(exploration, level, requirement);
         });
}

}  // namespace

bool applies_to_exploration(const Requirement& requirement) {
  return is_about(requirement, "wrong_data") || is_about(requirement, "deadlock") ||
         is_about(requirement, "error");
}

bool breaks_requirement(const results::Results& results, const results::Exploration& exploration,
                        const results::RaceFinding& finding) {
  if (results.requirements.empty()) return false;
  for (const Requirement& requirement : parse_requirements(join(results.requirements, ","))) {
    for (const results::ExploredLevel& level : exploration.levels) {
      if (is_counted(finding, requirement, level) && !level_meets(exploration, level, requirement))
        return true;
    }
  }
  return false;
}

bool allows_failures(const std::vector<Requirement>& requirements) {
  return std::any_of(requirements.begin(), requirements.end(),
                     [](const Requirement& requirement) { return requirement.bounds_failures; });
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
  results.requirements.clear();
  for (const Requirement& requirement : requirements) {
    results.requirements.push_back(requirement.text);
  }
  for (Cell& cell : results.cells) {
    if (cell.status != results::Status::skipped)
      cell.compliance = compliance_of(cell, requirements);
  }
}

std::vector<PoolSweep> pool_sweeps(const results::Results& results) {
  std::vector<PoolSweep> sweeps;
  std::map<plan::Conditions, std::size_t> positions;
  for (const Cell& cell : results.cells) {
    if (!cell.compliance || is_passed_over(results, cell)) continue;
    const bool by_pooler = contains(results.axes, plan::pool_size_axis) &&
                           cell.conditions.integer(plan::pool_size_axis);
    const auto [entry, is_new] = positions.emplace(
        cell.conditions.without(by_pooler ? plan::pool_size_axis : "connections"), sweeps.size());
    if (is_new) sweeps.emplace_back();
    sweeps[entry->second].cells.push_back(&cell);
  }
  for (PoolSweep& sweep : sweeps) {
    sort_by(sweep.cells, [](const Cell* cell) {
      return std::pair(cell->conditions.integer(plan::pool_size_axis), cell->connections);
    });
    const auto passing = std::find_if(sweep.cells.begin(), sweep.cells.end(), [](const Cell* cell) {
      return cell->compliance && cell->compliance->ok;
    });
    if (passing != sweep.cells.end()) sweep.smallest_passing = *passing;
  }
  return sweeps;
}

bool meets_requirements(const results::Results& results) {
  if (results.requirements.empty()) return true;
  for (const results::Exploration* exploration : results.explorations()) {
    for (const Requirement& requirement : parse_requirements(join(results.requirements, ","))) {
      if (!exploration_meets(*exploration, requirement)) return false;
    }
  }
  if (results.exploration) return true;
  for (const results::Tuning& tuning : results.tunings) {
    if (tuning.is_capacity && !tuning.winner) return false;
  }
  const std::vector<PoolSweep> sweeps = pool_sweeps(results);
  return !sweeps.empty() && std::all_of(sweeps.begin(), sweeps.end(), [](const PoolSweep& sweep) {
    return sweep.smallest_passing != nullptr;
  });
}

}  // namespace pgconc::analysis
