#pragma once

#include "pgconc/analysis/change.hpp"

namespace pgconc::analysis {

/// What `name`, which is VALUE or AXIS=VALUE, stands for among the cells of `results`. They need
/// not have run. Throws `UsageError` unless that is one value of one axis, and some cell can be
/// compared with it.
results::Baseline find_baseline(std::string_view name, const results::Results& results);

/// Each cell that has a counterpart in the baseline, as the subject of a pair.
std::vector<Pair> baseline_pairs(const results::Results& results,
                                 const results::Baseline& baseline);

/// Records the baseline, and each other cell's change against its counterpart there.
void apply_baseline(results::Results& results, const results::Baseline& baseline);

}  // namespace pgconc::analysis
