#include "level_ratios.hpp"

#include <fmt/core.h>

#include "comparisons.hpp"
#include "pgconc/results/failures.hpp"

namespace pgconc::report {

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

Blocks LevelRatios::across(std::string title, const Cells& cells, std::string_view axis) const {
  const LabelValues values = values_of(cells, axis);
  TableBuilder table(std::move(title), matrix_.row_axes);
  for (Line& line : pivot(cells, matrix_.row_axes, axis, values)) {
    table.start_row(*line.first);
    table.across(axis, values, line, [&](const Cell* cell) { return field_of(cell); });
    if (axis != plan::isolation_axis) continue;
    // A weak level's speed must not be read without what it got wrong.
    line.cells.push_back(matches_.at(line.first).reference);
    const Cells damaged =
        cells_where(line.cells, [](auto& cell) { return cell.summary.anomalies > 0; });
    table.remark("anomalies at", text_field(join(level_names(damaged), ", "), Tone::bad));
  }
  return table.blocks();
}

Blocks LevelRatios::blocks() const {
  if (matches_.empty()) return {};
  Blocks tables;
  const std::string against = "against " + matrix_.levels[0].name;
  for (const bool set_pace : {false, true}) {
    const auto belongs = [&](const Cell& cell) {
      return matches_.count(&cell) > 0 && analysis::has_set_pace(cell) == set_pace;
    };
    const std::string figure = set_pace ? "p99 latency " : "throughput ";
    for (const Level& level : matrix_.levels) {
      const std::string title =
          fmt::format("{}: {}by {}, {}", level.name, figure, axis_title(matrix_.sweep), against);
      append(tables, across(title, cells_where(level.swept, belongs), matrix_.sweep));
    }
    const auto is_unswept = [&](const Cell& cell) {
      return belongs(cell) && !matrix_.is_swept(cell);
    };
    append(tables,
           across(figure + against, cells_where(matrix_.cells, is_unswept), plan::isolation_axis));
  }
  const char* const meaning =
      "marks no clear difference, allowing for the number of cells compared.";
  return gathered(tables, doubts(), small_print({std::string(unclear_mark), meaning}));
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
