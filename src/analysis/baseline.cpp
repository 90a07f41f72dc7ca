#include "pgconc/analysis/baseline.hpp"

#include <fmt/core.h>

#include <set>

#include "pgconc/analysis/comparison.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/plan/plan.hpp"

namespace pgconc::analysis {
namespace {

using plan::Conditions;
using results::Baseline;

/// Finds, for a cell, the baseline's cell under otherwise equal conditions.
class Counterparts {
 public:
  Counterparts(const std::vector<Cell>& cells, const Baseline& baseline) : axis_(baseline.axis) {
    const Cells own = filtered(pointers_to(cells), [&](const Cell* cell) {
      return cell->conditions[axis_] == baseline.value;
    });
    varying_ = plan::varying_axes(mapped(own, [](const Cell* cell) { return &cell->conditions; }));
    for (const Cell* cell : own) {
      groups_[key(cell->conditions)].push_back(cell);
    }
  }

  /// Null if there is none, or a choice of several.
  const Cell* of(const Cell& cell) const {
    const auto group = groups_.find(key(cell.conditions));
    if (group == groups_.end() || plan::is_null(cell.conditions[axis_])) return nullptr;
    const Cell* found = nullptr;
    for (const Cell* candidate : group->second) {
      if (!share_variables(cell.conditions, candidate->conditions)) continue;
      if (found == nullptr) found = candidate;
      if (!(found->conditions == candidate->conditions)) return nullptr;
    }
    return found;
  }

 private:
  /// A variant stands for all the conditions that it fixes, so those may differ too.
  bool must_agree(const std::string& axis) const {
    return axis != axis_ && (axis_ != plan::variant_axis || contains(varying_, axis));
  }

  Conditions key(const Conditions& conditions) const {
    Conditions kept;
    for (const auto& [axis, value] : conditions.values()) {
      if (must_agree(axis) && !plan::variable_of(axis)) kept.set(axis, value);
    }
    return kept.essential();
  }

  /// A variable that one of two tasks does not read is null there, and agrees with any value.
  bool share_variables(const Conditions& ours, const Conditions& theirs) const {
    return all_of(ours.values(), [&](const auto& entry) {
      const plan::AxisValue& other = theirs[entry.first];
      return !must_agree(entry.first) || plan::is_null(entry.second) || plan::is_null(other) ||
             entry.second == other;
    });
  }

  std::string axis_;
  Strings varying_;
  std::map<Conditions, Cells> groups_;
};

/// Every value of every axis that varies.
std::vector<Baseline> candidates_in(const results::Results& results) {
  std::vector<Baseline> candidates;
  for (const std::string& axis : results.axes) {
    std::set<plan::AxisValue> seen;
    for (const Cell& cell : results.cells) {
      const plan::AxisValue& value = cell.conditions[axis];
      if (!plan::is_null(value) && seen.insert(value).second) candidates.push_back({axis, value});
    }
  }
  return candidates;
}

/// Takes whatever spelling the axis's own option takes.
bool spells_value(std::string_view text, const Baseline& candidate) {
  if (text == plan::to_text(candidate.value)) return true;
  const plan::Axis* axis = plan::find_axis(candidate.axis);
  if (axis == nullptr) return false;
  try {
    return axis->parse(text) == std::vector{candidate.value};
  } catch (const UsageError&) {
    return false;  // it may be a value of another axis
  }
}

bool spells(std::string_view name, const Baseline& candidate) {
  if (spells_value(name, candidate)) return true;
  const std::size_t equals = name.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string_view axis = trim(name.substr(0, equals));
  return (axis == candidate.axis || axis == plan::axis_label(candidate.axis) ||
          replace_all(axis, "-", "_") == candidate.axis) &&
         spells_value(trim(name.substr(equals + 1)), candidate);
}

std::string full_name(const Baseline& baseline) {
  return baseline.axis + "=" + plan::to_text(baseline.value);
}

std::string unknown_baseline(std::string_view name, const std::vector<Baseline>& candidates,
                             const Strings& axes) {
  if (candidates.empty()) {
    return "a baseline needs something to compare with it, but no condition varies; give some "
           "option a list, as in --isolation read_committed,serializable";
  }
  Strings names;
  for (const Baseline& candidate : candidates) {
    names.push_back(contains(name, '=') ? full_name(candidate) : plan::to_text(candidate.value));
  }
  return fmt::format("{} It must be a value of a condition that varies: {}",
                     unknown_name("baseline", name, names), join(axes, ", "));
}

}  // namespace

Baseline find_baseline(std::string_view name, const results::Results& results) {
  name = trim(name);
  const std::vector<Baseline> candidates = candidates_in(results);
  const auto found = filtered(candidates, [&](auto& candidate) { return spells(name, candidate); });
  const Strings names = mapped(found, full_name);
  if (found.empty()) throw UsageError(unknown_baseline(name, candidates, results.axes));
  if (found.size() > 1) {
    throw UsageError(
        fmt::format("the baseline '{}' is ambiguous; write {}", name, join(names, " or ")));
  }
  const Baseline& baseline = found.front();
  if (!baseline_pairs(results, baseline).empty()) return baseline;
  throw UsageError(fmt::format(
      "nothing can be compared with the baseline {}: no other cell differs from it only in {}",
      names.front(), plan::axis_label(baseline.axis)));
}

std::vector<Pair> baseline_pairs(const results::Results& results, const Baseline& baseline) {
  const Counterparts counterparts(results.cells, baseline);
  std::vector<Pair> pairs;
  for (const Cell& cell : results.cells) {
    if (cell.conditions[baseline.axis] == baseline.value) continue;
    if (const Cell* reference = counterparts.of(cell)) pairs.push_back({reference, &cell});
  }
  return pairs;
}

void apply_baseline(results::Results& results, const Baseline& baseline) {
  results.baseline = baseline;
  for (Cell& cell : results.cells) {
    cell.against_baseline.reset();
    for (auto* parts : {&cell.scripts, &cell.statements}) {
      for (results::Part& part : *parts) part.of_cell.against_baseline.reset();
    }
    if (cell.conditions[baseline.axis] == baseline.value) continue;
    cell.against_baseline.emplace().remark = "has no single counterpart in the baseline";
  }
  const Cell* const first = results.cells.data();
  for (const Match& match : compare_with_baseline(results, baseline).matches) {
    Cell& cell = results.cells[match.subject - first];
    cell.against_baseline = {match.change, match.reference - first, match.latency};
    for (const PartMatch& part : match.parts) {
      std::vector<results::Part>& parts = part.is_script() ? cell.scripts : cell.statements;
      parts[part.subject - parts.data()].of_cell.against_baseline = {
          part.change, match.reference - first, part.latency};
    }
  }
}

}  // namespace pgconc::analysis
