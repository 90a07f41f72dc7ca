#include "level_ratios.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "../model/changes.hpp"
#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/analysis/baseline.hpp"
#include "pgconc/results/failures.hpp"
#include "timing_tables.hpp"

namespace pgconc::report {
namespace {

using analysis::has_set_pace;
using results::Cell;

/// A baseline among the levels has a table of its own.
bool has_baseline_level(const Matrix& matrix) {
  const std::optional<results::Baseline>& baseline = matrix.results.baseline;
  return baseline && baseline->axis == plan::isolation_axis;
}

/// A weak level's speed must not be read without what it got wrong.
Field anomaly_levels_field(const Cells& cells) {
  const Cells damaged =
      cells_where(cells, [](const Cell& cell) { return cell.summary.anomalies > 0; });
  Strings levels;
  for (const plan::Value& level : values_of(damaged, plan::isolation_axis)) {
    levels.push_back(axis_phrase(plan::isolation_axis, level));
  }
  return text_field(join(levels, ", "), Tone::bad);
}

/// Cells of one kind of load, each with its like at every level.
class LevelRatios {
 public:
  LevelRatios(const Matrix& matrix, bool set_pace, Notation notation)
      : matrix_(matrix),
        notation_(notation),
        axes_(matrix.row_axes),
        figure_(set_pace ? "p99 latency" : "throughput") {
    const Cells cells =
        cells_where(matrix.cells, [&](const Cell& cell) { return has_set_pace(cell) == set_pace; });
    levels_ = values_of(cells, plan::isolation_axis);
    axes_.push_back(matrix.sweep);
    for (const Line& line : pivot(cells, axes_, plan::isolation_axis, levels_)) {
      const std::size_t absent = std::count(line.cells.begin(), line.cells.end(), nullptr);
      if (line.cells[0] == nullptr || absent + 1 == levels_.size()) continue;
      const bool swept = !plan::is_null(line.first->conditions[matrix.sweep]);
      (swept ? swept_ : unswept_).push_back(line.cells[0]);
      likes_[line.cells[0]] = line.cells;
    }
    if (likes_.empty()) return;
    const results::Baseline weakest{std::string(plan::isolation_axis), levels_[0]};
    changes_ = changes_of(analysis::baseline_pairs(matrix.results, weakest), level_name(0),
                          analysis::Pairing::by_round,
                          set_pace ? analysis::Judged::p99 : analysis::Judged::throughput);
  }

  void add_tables(std::vector<Block>& blocks) const {
    for (std::size_t level = 1; level < levels_.size() && !swept_.empty(); ++level) {
      blocks.emplace_back(across_sweep(level));
    }
    if (!unswept_.empty()) blocks.emplace_back(across_levels());
    for (Note& note : remark_notes(in_doubt(), changes_, matrix_.axes))
      blocks.emplace_back(std::move(note));
  }

  void add_ranges(std::vector<Note>& notes) const {
    for (std::size_t level = 1; level < levels_.size(); ++level) {
      if (std::string text = range_words(level); !text.empty()) notes.push_back({"", text});
    }
  }

 private:
  /// Marks and footnotes cover the other remarks.
  Cells in_doubt() const {
    const auto needs_remark = [](const Cell* cell) {
      return results::failed_share(*cell) > 0 || cell->summary.backlog > 0 ||
             (cell->summary.committed == 0 && cell->summary.rolled_back > 0);
    };
    Cells cells;
    for (const auto& [base, likes] : likes_) {
      for (const Cell* cell : likes) {
        if (changes_.count(cell) > 0 && (needs_remark(cell) || needs_remark(base)))
          cells.push_back(cell);
      }
    }
    return cells;
  }

  Field field_of(const Cell* cell, const Cell* base) const {
    const auto found = changes_.find(cell);
    if (found == changes_.end()) return {};
    const results::Change& change = found->second;
    if (cell->runs.empty() || base->runs.empty()) return number_field(std::nullopt);
    Field field = worded_ratio_field(change);
    if (notation_ == Notation::numbers && change.ratio) {
      field = ratio_field(change);
      if (!analysis::is_clear(change)) {
        field.text.insert(0, "~");
        field.tone = Tone::muted;
      }
    }
    return marked(std::move(field), {cell, base});
  }

  /// Of the clear ratios alone: the extremes of the rest would be noise.
  std::string range_words(std::size_t level) const {
    std::int64_t judged = 0;
    std::multimap<double, const Cell*> clear;
    for (const auto& [base, likes] : likes_) {
      const auto found = changes_.find(likes[level]);
      if (found == changes_.end()) continue;
      const results::Change& change = found->second;
      if (analysis::is_clear(change)) {
        const double endless = change.verdict == results::Verdict::faster ? HUGE_VAL : 0;
        clear.emplace(change.ratio.value_or(endless), base);
      }
      if (analysis::is_clear(change) || change.detectable) ++judged;
    }
    if (judged == 0) return {};
    const std::string start = fmt::format("Against {}, {} made", level_name(0), level_name(level));
    if (clear.empty()) {
      return fmt::format("{} no clear difference to {} in {}.", start, figure_,
                         counted(judged, "cell"));
    }
    const auto words = [&](const Cell* base) {
      return fmt::format("{} in {}", field_of(likes_.at(base)[level], base).text,
                         describe_shared({base}, axes_));
    };
    std::string range = words(clear.begin()->second);
    if (clear.size() > 1)
      range = fmt::format("from {}, to {}", range, words(clear.rbegin()->second));
    return fmt::format("{} a clear difference to {} in {} of {}: {}.", start, figure_, clear.size(),
                       counted(judged, "cell"), range);
  }

  /// A number cannot say its direction.
  std::string title_of(const std::string& subject) const {
    return fmt::format("{} against {}{}", subject, level_name(0),
                       notation_ == Notation::numbers ? ", as a speed (above 1 is faster)" : "");
  }

  std::string level_name(std::size_t level) const {
    return axis_phrase(plan::isolation_axis, levels_[level]);
  }

  Table across_sweep(std::size_t level) const {
    const Values values = values_of(swept_, matrix_.sweep);
    const std::string subject =
        fmt::format("{}: {} by {},", level_name(level), figure_, axis_title(matrix_.sweep));
    Table table = pivot_table(title_of(subject), matrix_.row_axes, matrix_.sweep, values);
    for (const Line& line : pivot(swept_, matrix_.row_axes, matrix_.sweep, values)) {
      auto& row = table.rows.emplace_back(label_fields(*line.first, matrix_.row_axes));
      for (const Cell* base : line.cells) {
        row.push_back(base == nullptr ? Field() : field_of(likes_.at(base)[level], base));
      }
    }
    return table;
  }

  Table across_levels() const {
    Table table = pivot_table(title_of(figure_), matrix_.row_axes, plan::isolation_axis,
                              {levels_.begin() + 1, levels_.end()});
    const bool any_damage = std::any_of(unswept_.begin(), unswept_.end(), [&](const Cell* base) {
      return !anomaly_levels_field(likes_.at(base)).text.empty();
    });
    if (any_damage) table.columns.push_back({"anomalies at"});
    for (const Cell* base : unswept_) {
      const Cells& likes = likes_.at(base);
      auto& row = table.rows.emplace_back(label_fields(*base, matrix_.row_axes));
      for (std::size_t level = 1; level < likes.size(); ++level) {
        row.push_back(field_of(likes[level], base));
      }
      if (any_damage) row.push_back(anomaly_levels_field(likes));
    }
    return table;
  }

  const Matrix& matrix_;
  Notation notation_;
  Strings axes_;  ///< all but the level
  Values levels_;
  std::string figure_;
  Cells swept_;  ///< these two are of the weakest level
  Cells unswept_;
  std::map<const Cell*, Cells> likes_;
  Changes changes_;
};

}  // namespace

std::vector<Block> level_ratios(const Matrix& matrix, Notation notation) {
  std::vector<Block> blocks;
  if (has_baseline_level(matrix)) return blocks;
  for (const bool set_pace : {false, true})
    LevelRatios(matrix, set_pace, notation).add_tables(blocks);
  if (!blocks.empty()) {
    blocks.emplace_back(Note{
        "", "~ marks a difference that may be noise, allowing for the number of cells compared.",
        Tone::muted});
  }
  return blocks;
}

std::vector<Note> ratio_ranges(const Matrix& matrix) {
  std::vector<Note> notes;
  if (has_baseline_level(matrix)) return notes;
  for (const bool set_pace : {false, true})
    LevelRatios(matrix, set_pace, Notation::words).add_ranges(notes);
  return notes;
}

}  // namespace pgconc::report
