#include "matrix.hpp"

#include <set>

namespace pgconc::report {
namespace {

bool is_numeric(const LabelValues& values) {
  return all_of(values,
                [](const plan::AxisValue& value) { return plan::to_number(value).has_value(); });
}

/// A curve needs numbers, and says more the more points it has.
std::string choose_sweep(const Cells& cells, const Strings& axes) {
  std::string sweep;
  std::pair<bool, std::size_t> best{false, 1};
  for (const std::string& axis : axes) {
    if (plan::axis_named(axis).is(plan::Axis::names_work)) continue;
    const LabelValues values = values_of(cells, axis);
    const std::pair merit{is_numeric(values), values.size()};
    if (values.size() > 1 && merit > best) {
      best = merit;
      sweep = axis;
    }
  }
  return sweep;
}

}  // namespace

bool is_uncapped(std::string_view axis, const plan::AxisValue& value) {
  return plan::axis_named(axis).is(plan::Axis::zero_is_no_cap) && plan::to_number(value) == 0;
}

LabelValues values_of(const Cells& cells, std::string_view axis) {
  LabelValues values;
  std::set<plan::AxisValue> seen;
  for (const Cell* cell : cells) {
    plan::AxisValue value = cell->condition(axis);
    if (!plan::is_null(value) && seen.insert(value).second) values.push_back(std::move(value));
  }
  if (plan::axis_named(axis).is(plan::Axis::level)) {
    sort_by(values, [](const auto& each) {
      return position_in(plan::isolation_levels(), plan::to_text(each));
    });
  } else if (is_numeric(values)) {
    sort_by(values, [&](const auto& each) {
      return std::pair(is_uncapped(axis, each), plan::to_number(each));
    });
  }
  return values;
}

std::vector<Cells> group_by(const Cells& cells, const Strings& axes) {
  return grouped_by(cells, [&](const Cell* cell) {
    return mapped(axes, [&](const std::string& axis) { return cell->condition(axis); });
  });
}

Strings naming_axes(const results::Results& results) {
  Strings axes = only_task;
  std::vector<Cells> variants;
  if (contains(results.axes, plan::variant_axis)) {
    axes.emplace(axes.begin(), plan::variant_axis);
    variants = group_by(pointers_to(results.cells), {axes.front()});
  }
  for (const std::string& axis : results.axes) {
    const auto varies = [&](const Cells& variant) { return values_of(variant, axis).size() > 1; };
    if (variants.empty() || any_of(variants, varies)) add_once(axes, axis);
  }
  return axes;
}

Strings without_axis(Strings axes, std::string_view axis) {
  axes.erase(std::remove(axes.begin(), axes.end(), axis), axes.end());
  return axes;
}

Strings without_axes(const Strings& axes, const Strings& unwanted) {
  return filtered(axes, [&](const std::string& axis) { return !contains(unwanted, axis); });
}

Strings with_level(Strings axes) {
  add_once(axes, std::string(plan::isolation_axis));
  return axes;
}

Cells at_last_value(const Cells& cells, const std::string& axis) {
  const LabelValues values = values_of(cells, axis);
  return cells_where(cells, [&](const Cell& cell) {
    return values.empty() || cell.conditions[axis] == values.back();
  });
}

std::vector<Line> pivot(const Cells& cells, const Strings& line_axes, std::string_view axis,
                        const LabelValues& values) {
  std::vector<Line> lines;
  for (const Cells& group : group_by(cells, line_axes)) {
    const std::size_t first_line = lines.size();
    for (const Cell* cell : group) {
      const std::size_t column = position_in(values, cell->condition(axis));
      if (column == values.size()) continue;
      // A cell that the plan repeats gets a line of its own, rather than hide its twin.
      std::size_t line = first_line;
      while (line < lines.size() && lines[line].cells[column] != nullptr) ++line;
      if (line == lines.size()) lines.push_back({cell, Cells(values.size())});
      lines[line].cells[column] = cell;
    }
  }
  return lines;
}

Matrix::Matrix(const results::Results& of)
    : results(of),
      cells(pointers_to(of.cells)),
      axes(naming_axes(of)),
      sweep(choose_sweep(cells, axes)) {
  row_axes = without_axis(without_axis(axes, plan::isolation_axis), sweep);
  for (const plan::AxisValue& value : values_of(cells, plan::isolation_axis)) {
    Level& level = levels.emplace_back();
    level.name = plan::isolation_words(plan::to_text(value));
    for (const Cell* cell : cells) {
      if (cell->condition(plan::isolation_axis) != value) continue;
      level.cells.push_back(cell);
      (is_swept(*cell) ? level.swept : level.unswept).push_back(cell);
    }
  }
}

std::vector<Line> Matrix::lines_of(const Level& level) const {
  return pivot(level.swept, row_axes, sweep, values_of(level.swept, sweep));
}

}  // namespace pgconc::report
