#pragma once

#include "../model/chart_scales.hpp"
#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

/// What the server was seen to do, in tables and charts.
namespace pgconc::report {

/// "row lock 41%", or why there is no share to give.
Field top_wait_field(const results::Observation& observed);

/// Type, event, samples and share. Those below 1% share a row.
Table waits_table(std::string title, const results::Observation& observed);

/// Backends by what they wait for, over time. Nothing without two intervals to join.
std::optional<Chart> wait_chart(const std::string& title, const results::Observation& observed,
                                const results::Timeline& timeline, TimeScale scale);

/// The locks on each table and the counters, where there are no cells.
Section watched_tables(const results::Observation& observed);
/// Every wait, with one value to a field.
Table tidy_waits(const results::Observation& observed);

}  // namespace pgconc::report
