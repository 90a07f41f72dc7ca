#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// What durability costs and buys, and how far standbys lag.
namespace pgconc::report {

/// Throughput, p99 and lag beside what a crash could lose. None unless the plan varies that.
std::vector<Table> durability_tables(const Matrix& matrix);

/// The greatest of each kind of lag, for the cells that had standbys.
std::vector<Table> lag_tables(const Matrix& matrix);
/// Likewise, for a watch.
std::vector<Table> lag_tables(const results::Observation& observed);

/// Write, flush and replay lag over time: one chart in bytes, and one in time.
std::vector<Chart> lag_charts(const std::string& subject, const results::Timeline& timeline);

/// For each cell that had standbys, those of the run with the greatest lag.
std::vector<Chart> lag_charts(const Matrix& matrix);

/// The greatest replay lag in milliseconds; a dash without standbys.
Field replay_lag_field(const results::Cell& cell);

}  // namespace pgconc::report
