#pragma once

#include <string_view>
#include <vector>

#include "pgconc/results/results.hpp"

namespace pgconc::analysis {

/// What `name`, which is VALUE or AXIS=VALUE, stands for among the cells of `results`. They need
/// not have run. Throws `UsageError` unless that is one value of one axis, and some cell can be
/// compared with it.
results::Baseline find_baseline(std::string_view name, const results::Results& results);

/// Records the baseline, and each other cell's change against its counterpart there.
void apply_baseline(results::Results& results, const results::Baseline& baseline);

}  // namespace pgconc::analysis
