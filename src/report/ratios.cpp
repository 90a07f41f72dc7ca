#include "ratios.hpp"

#include <fmt/core.h>

#include <cmath>

#include "fields.hpp"
#include "labels.hpp"
#include "pgconc/analysis/reading.hpp"
#include "pgconc/analysis/welch.hpp"
#include "tables.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

constexpr double significance = 0.05;

/// Failures are not work done, or a level that gives up sooner would seem the faster.
double time_per_transaction(double elapsed_ms, const results::Counters& counters) {
  return elapsed_ms / static_cast<double>(counters.committed + counters.rolled_back);
}

/// Every level that keeps up then has the same throughput, so latency decides.
bool has_set_pace(const Cell& cell) {
  return is_open_loop(cell) || cell.conditions.is_on(plan::pacing_axis);
}

double cost_of(const Cell& cell) {
  if (has_set_pace(cell)) return cell.summary.latency_ms ? cell.summary.latency_ms->p99 : NAN;
  return time_per_transaction(analysis::total_elapsed_ms(cell), cell.summary);
}

analysis::LogSample log_costs(const Cell& cell) {
  analysis::LogSample sample;
  for (const results::Run& run : cell.runs) {
    const double p99 = run.latency_ms ? run.latency_ms->p99 : NAN;
    sample.logs.push_back(
        std::log(has_set_pace(cell) ? p99 : time_per_transaction(run.elapsed_ms, run)));
  }
  return sample;
}

/// Too few runs to tell count as no clear difference.
bool differ_clearly(const Cell& a, const Cell& b) {
  const auto test = analysis::welch_test(log_costs(a), log_costs(b));
  return test && test->p() < significance;
}

Field cost_ratio_field(const Cell* cell, const Cell* base) {
  if (cell == nullptr || base == nullptr) return {};
  const double ratio = cost_of(*cell) / cost_of(*base);
  if (!std::isfinite(ratio) || ratio <= 0) return number_field(std::nullopt);
  const int decimals = ratio < 0.1 ? 3 : std::min(2, decimals_for(ratio));
  Field field{with_commas(ratio, decimals) + "×", ratio, decimals};
  if (!differ_clearly(*cell, *base)) {
    field.text.insert(0, "~");
    field.tone = Tone::muted;
  }
  return marked(std::move(field), {cell, base});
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
  LevelRatios(const Matrix& matrix, bool set_pace)
      : matrix_(matrix),
        axes_(matrix.row_axes),
        cost_(set_pace ? "p99 latency" : "time per transaction") {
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
  }

  void add_tables(std::vector<Block>& blocks) const {
    for (std::size_t level = 1; level < levels_.size() && !swept_.empty(); ++level) {
      blocks.emplace_back(across_sweep(level));
    }
    if (!unswept_.empty()) blocks.emplace_back(across_levels());
  }

  void add_ranges(std::vector<Note>& notes) const {
    for (std::size_t level = 1; level < levels_.size(); ++level) {
      if (std::string text = range_words(level); !text.empty()) notes.push_back({"", text});
    }
  }

 private:
  /// Of the clear ratios alone: the extremes of the rest would be noise.
  std::string range_words(std::size_t level) const {
    std::int64_t compared = 0;
    std::multimap<double, std::pair<std::string, const Cell*>> clear;
    for (const auto& [base, likes] : likes_) {
      const Field ratio = cost_ratio_field(likes[level], base);
      if (!ratio.number) continue;
      ++compared;
      if (differ_clearly(*likes[level], *base)) clear.insert({*ratio.number, {ratio.text, base}});
    }
    if (compared == 0) return {};
    std::string text =
        fmt::format("At {}, {} differs clearly from that at {} in {} of {}", level_name(level),
                    cost_, level_name(0), clear.size(), counted(compared, "cell"));
    if (clear.empty()) return text + ".";
    const auto by_chance = std::lround(significance * static_cast<double>(compared));
    if (by_chance > 0) text += fmt::format(" (chance alone would give about {})", by_chance);
    const auto words = [&](const auto& entry) {
      return fmt::format("{} in {}", entry.second.first,
                         describe_shared({entry.second.second}, axes_));
    };
    const std::string lowest = clear.size() > 1 ? "; the lowest is " + words(*clear.begin()) : "";
    return fmt::format("{}. The {}ratio is {}{}. Above 1 is slower.", text,
                       clear.size() > 1 ? "highest " : "", words(*clear.rbegin()), lowest);
  }

  std::string level_name(std::size_t level) const {
    return axis_phrase(plan::isolation_axis, levels_[level]);
  }

  Table across_sweep(std::size_t level) const {
    const Values values = values_of(swept_, matrix_.sweep);
    Table table =
        pivot_table(fmt::format("{} ÷ {}: {} by {} (above 1 is slower)", level_name(level),
                                level_name(0), cost_, axis_title(matrix_.sweep)),
                    matrix_.row_axes, matrix_.sweep, values);
    for (const Line& line : pivot(swept_, matrix_.row_axes, matrix_.sweep, values)) {
      auto& row = table.rows.emplace_back(label_fields(*line.first, matrix_.row_axes));
      for (const Cell* base : line.cells) {
        row.push_back(base == nullptr ? Field() : cost_ratio_field(likes_.at(base)[level], base));
      }
    }
    return table;
  }

  Table across_levels() const {
    Table table =
        pivot_table(fmt::format("{} as a ratio to {} (above 1 is slower)", cost_, level_name(0)),
                    matrix_.row_axes, plan::isolation_axis, {levels_.begin() + 1, levels_.end()});
    const bool any_damage = std::any_of(unswept_.begin(), unswept_.end(), [&](const Cell* base) {
      return !anomaly_levels_field(likes_.at(base)).text.empty();
    });
    if (any_damage) table.columns.push_back({"anomalies at"});
    for (const Cell* base : unswept_) {
      const Cells& likes = likes_.at(base);
      auto& row = table.rows.emplace_back(label_fields(*base, matrix_.row_axes));
      for (std::size_t level = 1; level < likes.size(); ++level) {
        row.push_back(cost_ratio_field(likes[level], base));
      }
      if (any_damage) row.push_back(anomaly_levels_field(likes));
    }
    return table;
  }

  const Matrix& matrix_;
  Strings axes_;  ///< all but the level
  Values levels_;
  std::string_view cost_;
  Cells swept_;  ///< these two are of the weakest level
  Cells unswept_;
  std::map<const Cell*, Cells> likes_;
};

}  // namespace

std::vector<Block> level_ratios(const Matrix& matrix) {
  std::vector<Block> blocks;
  // A baseline among the levels has its own table, whose ratios point the other way.
  const std::optional<results::Baseline>& baseline = matrix.results.baseline;
  if (baseline && baseline->axis == plan::isolation_axis) return blocks;
  for (const bool set_pace : {false, true}) LevelRatios(matrix, set_pace).add_tables(blocks);
  if (!blocks.empty()) {
    blocks.emplace_back(Note{"",
                             "2.00× is twice as slow. ~ marks a ratio that these runs cannot tell "
                             "from 1 (Welch's t, 5%).",
                             Tone::muted});
  }
  return blocks;
}

std::vector<Note> ratio_ranges(const Matrix& matrix) {
  std::vector<Note> notes;
  for (const bool set_pace : {false, true}) LevelRatios(matrix, set_pace).add_ranges(notes);
  return notes;
}

}  // namespace pgconc::report
