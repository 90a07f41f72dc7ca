#include "level_ratios.hpp"

#include <fmt/core.h>

#include "../../model/labels.hpp"
#include "../../model/value_formats.hpp"
#include "../timing_tables.hpp"
#include "contrast.hpp"
#include "pgconc/results/failures.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

/// A weak level's speed must not be read without what it got wrong.
Field anomaly_levels_field(const Cells& cells) {
  const Cells damaged =
      cells_where(cells, [](const Cell& cell) { return cell.summary.anomalies > 0; });
  return text_field(join(level_names(damaged), ", "), Tone::bad);
}

}  // namespace

LevelRatios::LevelRatios(const Matrix& matrix) : matrix_(matrix) {
  const std::optional<results::Baseline>& asked = matrix.results.baseline;
  if (matrix.levels.size() < 2 || (asked && asked->axis == plan::isolation_axis)) return;
  const results::Baseline weakest{std::string(plan::isolation_axis),
                                  values_of(matrix.cells, plan::isolation_axis).front()};
  for (const analysis::Match& match :
       analysis::compare_with_baseline(matrix.results, weakest).matches)
    matches_[match.subject] = match;
}

Matches LevelRatios::of(const Cells& cells) const {
  Matches found;
  for (const Cell* cell : cells) {
    if (const auto entry = matches_.find(cell); entry != matches_.end())
      found.push_back(entry->second);
  }
  return found;
}

Field LevelRatios::field_of(const Cell* cell) const {
  const auto found = matches_.find(cell);
  if (found == matches_.end()) return {};
  const analysis::Match& match = found->second;
  if (cell->runs.empty() || match.reference->runs.empty()) return number_field(std::nullopt);
  return cell->checks_pass() ? worded_ratio_field(deciding_change(match))
                             : text_field("check failed", Tone::bad);
}

Table LevelRatios::across_sweep(const Level& level, const Cells& cells, const char* figure) const {
  const LabelValues values = values_of(cells, matrix_.sweep);
  Table table = pivot_table(fmt::format("{}: {} by {}, against {}", level.name, figure,
                                        axis_title(matrix_.sweep), matrix_.levels[0].name),
                            matrix_.row_axes, matrix_.sweep, values);
  for (const Line& line : pivot(cells, matrix_.row_axes, matrix_.sweep, values)) {
    auto& row = add_row(table, *line.first, matrix_.row_axes);
    for (const Cell* cell : line.cells) row.push_back(field_of(cell));
  }
  return table;
}

Table LevelRatios::across_levels(const Cells& cells, const char* figure) const {
  const LabelValues levels = values_of(cells, plan::isolation_axis);
  Table table = pivot_table(fmt::format("{} against {}", figure, matrix_.levels[0].name),
                            matrix_.row_axes, plan::isolation_axis, levels);
  bool any_damage = false;
  for (const Line& line : pivot(cells, matrix_.row_axes, plan::isolation_axis, levels)) {
    auto& row = add_row(table, *line.first, matrix_.row_axes);
    for (const Cell* cell : line.cells) row.push_back(field_of(cell));
    Cells likes = line.cells;
    likes.push_back(matches_.at(line.first).reference);
    any_damage = !row.emplace_back(anomaly_levels_field(likes)).text.empty() || any_damage;
  }
  if (any_damage) table.columns.push_back({"anomalies at"});
  for (std::vector<Field>& row : table.rows) row.resize(table.columns.size());
  return table;
}

std::vector<Block> LevelRatios::blocks() const {
  std::vector<Block> blocks;
  for (const bool set_pace : {false, true}) {
    const auto belongs = [&](const Cell& cell) {
      return matches_.count(&cell) > 0 && analysis::has_set_pace(cell) == set_pace;
    };
    const char* const figure = set_pace ? "p99 latency" : "throughput";
    for (const Level& level : matrix_.levels) {
      if (const Cells swept = cells_where(level.swept, belongs); !swept.empty())
        blocks.emplace_back(across_sweep(level, swept, figure));
    }
    const Cells unswept = cells_where(matrix_.cells, [&](const Cell& cell) {
      return belongs(cell) && plan::is_null(cell.conditions[matrix_.sweep]);
    });
    if (!unswept.empty()) blocks.emplace_back(across_levels(unswept, figure));
  }
  if (blocks.empty()) return blocks;
  for (Note& note : doubts()) blocks.emplace_back(std::move(note));
  blocks.emplace_back(
      Note{"",
           fmt::format("{} marks no clear difference, allowing for the number of cells compared.",
                       unclear_mark),
           Tone::muted});
  return blocks;
}

std::vector<Note> LevelRatios::doubts() const {
  const auto needs_remark = [](const Cell* cell) {
    return results::failed_share(*cell) > 0 || cell->summary.backlog > 0 ||
           (cell->summary.committed == 0 && cell->summary.rolled_back > 0);
  };
  Matches doubted;
  for (const auto& [cell, match] : matches_) {
    if (needs_remark(cell) || needs_remark(match.reference)) doubted.push_back(match);
  }
  return remark_notes(doubted, matrix_.axes);
}

std::vector<Note> LevelRatios::conclusion() const {
  std::vector<Note> notes;
  for (auto level = matrix_.levels.rbegin(); level != matrix_.levels.rend(); ++level) {
    const std::string text =
        describe_contrast(of(level->cells), {capitalized(level->name), matrix_.levels[0].name,
                                             matrix_.row_axes, matrix_.sweep, !notes.empty()});
    if (!text.empty()) notes.push_back({"", text});
  }
  return notes;
}

}  // namespace pgconc::report
