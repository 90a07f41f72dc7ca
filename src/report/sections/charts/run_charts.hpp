#pragma once

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// Charts of what happened within cells.
namespace pgconc::report {

/// Latency against percentile. Of a sweep over many tasks, only the last value of each.
std::vector<Chart> percentile_charts(const Matrix& matrix);

/// Throughput and p99 over time for each timed cell, with a line for each run, and the waits of one
/// run.
std::vector<Chart> time_charts(const Matrix& matrix);

}  // namespace pgconc::report
