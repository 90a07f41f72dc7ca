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

/// "serializable: text", or the text alone if the cell has none of `axes`.
std::string said_of(const Cell& cell, const Strings& axes, const std::string& text);

/// "12% of the requests at serializable, and none at read committed", from the strongest level.
/// `share_at` gives nothing for a level that it leaves out. `what` follows the first share.
std::string shares_by_level(const Matrix& matrix, const char* what,
                            const std::function<std::string(const Level&)>& share_at);

/// Of the levels that `cells` ran at, the weakest first.
Strings level_names(const Cells& cells);

}  // namespace pgconc::report
