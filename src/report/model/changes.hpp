#pragma once

#include "pgconc/analysis/comparison.hpp"
#include "table_builder.hpp"

/// What baselines, comparisons and trends show alike.
namespace pgconc::report {

using Matches = std::vector<analysis::Match>;

/// Stands where a ratio would, if it may be noise.
inline constexpr std::string_view unclear_mark = "~";

Cells subjects_of(const Matches& matches);

/// Those of `axes` that tell the subjects apart. A lone one is named by how it differs from its
/// reference, or else by its task.
Strings naming_axes_of(const Matches& matches, const Strings& axes);

/// By p99 where the pace is set, and otherwise by throughput.
const results::Change& deciding_change(const analysis::Match& match);

/// How many times slower the subject clearly is by that: below 1 if faster, and 1 if unclear.
double cost_of(const analysis::Match& match);

/// "3.0× slower" by that, or nothing unless it is clear.
std::string clear_words(const analysis::Match& match);

/// One note for each thing that the changes remark on.
std::vector<Note> remark_notes(const Matches& matches, const Strings& axes);

/// The task, and each axis on which cells from any number of files differ, null being a value.
Strings distinguishing_axes(const Cells& cells);

/// "a, serializable; b, serializable; and 5 more"
std::string list_cells(const Cells& cells, const Strings& axes);

/// "2025-03-01 02:00:00"
std::string date_text(const results::Results& results);

/// The mean, or why there is none to compare. Empty for null.
Field throughput_field(const Cell* cell);

Field ratio_field(const results::Change& change);
/// "3.0×", for a ratio of 3 and for one of 1/3.
std::string times_text(double ratio);
/// "no clear change"
std::string verdict_words(results::Verdict verdict);
/// "3.0× slower" if that is clear. Otherwise `unclear_mark`, or why there is no verdict on speed.
Field worded_ratio_field(const results::Change& change);
/// The same in the verdict's tone.
Field change_field(const results::Change& change);
Field interval_field(const results::Change& change);
Field detectable_field(const results::Change& change);
Field verdict_field(const results::Change& change);

/// Nothing if there are none.
Blocks differences_table(std::string title, const std::vector<analysis::Difference>& differences);

}  // namespace pgconc::report
