#pragma once

#include "matrix.hpp"
#include "pgconc/report/document.hpp"

/// Conditions in words.
namespace pgconc::report {

/// What heads an axis in a table or chart, with its unit.
std::string axis_title(std::string_view axis);

/// A value under that title.
Field axis_field(std::string_view axis, const plan::AxisValue& value);

/// A value on its own: "800 threads", "serializable", "protocol simple".
std::string axis_phrase(std::string_view axis, const plan::AxisValue& value);

/// The phrases of those `axes` on which all `cells` agree.
std::string describe_shared(const Cells& cells, const Strings& axes);

/// The rest of `axes`.
Strings differing_axes(const Cells& cells, const Strings& axes);

/// For pgconc's own words at the start of a sentence. A user's names keep their case.
std::string capitalized(std::string text);

/// "3 cells"
std::string count_cells(const Cells& cells);

/// "enable_seqscan=off, work_mem=1MB"
std::string describe_settings(const results::Settings& settings);

/// A table with no rows, and a label column for each of `axes` before any `others`.
Table labelled_table(std::string title, const Strings& axes,
                     const std::vector<Column>& others = {});

/// The start of a row of such a table.
std::vector<Field> label_fields(const results::Cell& cell, const Strings& axes);
/// Adds a row that starts so, and returns it.
std::vector<Field>& add_row(Table& table, const results::Cell& cell, const Strings& axes,
                            const std::vector<Field>& others = {});

/// Of the levels that `cells` ran at, the weakest first.
Strings level_names(const Cells& cells);

}  // namespace pgconc::report
