#pragma once

#include "../charts/charted_table.hpp"
#include "../sections.hpp"

/// What a benchmark's report says first, in every view.
namespace pgconc::report {

/// What went wrong, then the answer in a sentence or two.
std::vector<Note> conclusion_of(const Report& report);

/// The timings, in the most detailed shape that stays within a screen. That is one table, and a
/// second only for tasks outside a long sweep.
std::vector<Table> summary_tables(const Report& report);

/// Explains the marks that those tables have, and names settings that only some rows have.
std::vector<Note> summary_legend(const Report& report, const std::vector<Table>& tables);

/// What each level costs for each task, or else the course of a sweep. It has at most one chart.
ChartedTable lead_figure(const Report& report);

}  // namespace pgconc::report
