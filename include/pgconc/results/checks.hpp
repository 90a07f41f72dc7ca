#pragma once

#include <algorithm>

#include "pgconc/results/results.hpp"

namespace pgconc::results {

/// It was false after a run, but before that run's load too. It blames no run, and clears none.
inline bool is_undecided(const Check& check) {
  return check.ok && !check.detail.empty();
}

inline bool has_undecided_check(const Cell& cell) {
  return any_of(cell.checks, is_undecided);
}

}  // namespace pgconc::results
