#pragma once

#include <map>
#include <utility>
#include <vector>

#include "pgconc/plan/axis.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::analysis {

/// Names a cell across files. The number tells apart cells of one file with equal conditions, as
/// from a value that was listed twice.
using CellIdentity = std::pair<plan::Conditions, std::size_t>;

/// One for each cell, in order.
inline std::vector<CellIdentity> identities(const results::Results& results) {
  std::map<plan::Conditions, std::size_t> seen;
  std::vector<CellIdentity> all;
  all.reserve(results.cells.size());
  for (const results::Cell& cell : results.cells) {
    plan::Conditions conditions = cell.conditions.essential();
    for (const plan::Axis& axis : plan::axes()) {
      if (axis.is(plan::Axis::is_method) && !contains(results.axes, axis.name))
        conditions = conditions.without(axis.name);
    }
    all.emplace_back(conditions, seen[conditions]++);
  }
  return all;
}

}  // namespace pgconc::analysis
