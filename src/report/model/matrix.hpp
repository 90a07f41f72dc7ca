#pragma once

#include "pgconc/analysis/reading.hpp"
#include "pgconc/plan/axis.hpp"

/// Decides which axis goes where: in tables of their own, in the columns, or in rows' labels.
namespace pgconc::report {

using analysis::Cell;
using analysis::Cells;
using analysis::figure_of;
using analysis::fraction;
using LabelValues = std::vector<plan::AxisValue>;

inline const Strings only_task = {std::string(plan::task_axis)};
inline const Strings only_level = {std::string(plan::isolation_axis)};

/// A cap of 0 stands for none, so it is no point on a scale, and comes after every number.
bool is_uncapped(std::string_view axis, const plan::AxisValue& value);

/// Without nulls. Numbers ascend, levels go from the weakest, and other text keeps its order.
LabelValues values_of(const Cells& cells, std::string_view axis);

template <typename Predicate>
Cells cells_where(const Cells& cells, const Predicate& wanted) {
  return filtered(cells, [&](const Cell* cell) { return cell != nullptr && wanted(*cell); });
}

template <typename Predicate>
bool any_cell(const Cells& cells, const Predicate& holds) {
  return any_of(cells, [&](const Cell* cell) { return cell != nullptr && holds(*cell); });
}

inline bool has_runs(const Cell& cell) {
  return !cell.runs.empty();
}

/// Cells that agree on all of `axes`, in the order in which each group first appears.
std::vector<Cells> group_by(const Cells& cells, const Strings& axes);

/// The axes that tell cells apart: the task, and those that vary unless the variant fixes them.
Strings naming_axes(const results::Results& results);

Strings without_axis(Strings axes, std::string_view axis);
Strings without_axes(const Strings& axes, const Strings& unwanted);
/// With the isolation level, even if that does not vary.
Strings with_level(Strings axes);

/// Those at the last value of `axis`; all, if none has a value.
Cells at_last_value(const Cells& cells, const std::string& axis);

/// Cells that differ in one axis alone.
struct Line {
  const Cell* first = nullptr;
  Cells cells;  ///< one for each value of that axis; null where the plan has none
};

/// Up to this many lines of a sweep are each shown in full.
inline constexpr std::size_t few_lines = 3;

/// Lines named by `line_axes`, across `values` of `axis`. Leaves out cells with other values.
std::vector<Line> pivot(const Cells& cells, const Strings& line_axes, std::string_view axis,
                        const LabelValues& values);

/// The cells of one isolation level.
struct Level {
  std::string name;  ///< in words
  Cells cells;
  Cells swept;
  Cells unswept;  ///< to which the sweep means nothing; all, if there is no sweep
};

/// Points into the results, which must outlive it.
struct Matrix {
  explicit Matrix(const results::Results& of);

  bool is_swept(const Cell& cell) const { return !plan::is_null(cell.conditions[sweep]); }
  /// The level's lines along the sweep.
  std::vector<Line> lines_of(const Level& level) const;

  const results::Results& results;
  Cells cells;
  Strings axes;               ///< see `naming_axes`
  std::string sweep;          ///< the axis in the columns; empty if only tasks and levels vary
  Strings row_axes;           ///< all but the level and the sweep
  std::vector<Level> levels;  ///< weakest first
};

}  // namespace pgconc::report
