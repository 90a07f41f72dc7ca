#include <fmt/core.h>

#include "../changes/comparisons.hpp"
#include "../sections.hpp"
#include "pgconc/analysis/capacity.hpp"

namespace pgconc::report {
namespace {

/// More rows than these call for a denser shape. With levels, the first shape has a row for each.
constexpr std::size_t most_rows = 24;
constexpr std::size_t most_rows_of_levels = 12;

constexpr std::string_view damage_mark = "†";

bool is_unsound(const Cell& cell) {
  return cell.status != results::Status::ok || !cell.checks_pass() || cell.summary.anomalies > 0;
}

/// A margin beside each of so many figures would bury them, so their median stands for them all.
class TypicalMargin {
 public:
  Field take_from(Field field) {
    const std::size_t at = field.text.find(plus_minus);
    if (at == std::string::npos || !field.ci95 || !(field.number > 0)) return field;
    margins_.emplace_back(field.ci95->high / *field.number, trim(field.text.substr(at)));
    field.text.resize(at);
    return field;
  }
  Field field() const {
    return margins_.empty() ? Field() : text_field(middle_value(margins_).second, Tone::muted);
  }

 private:
  std::vector<std::pair<double, std::string>> margins_;
};

class SummaryTables {
 public:
  SummaryTables(const Report& report, Cells cells)
      : report_(report),
        matrix_(report.matrix),
        cells_(std::move(cells)),
        levels_(values_of(cells_, plan::isolation_axis)),
        measure_(deciding_measure(cells_)),
        line_axes_(differing_axes(cells_, without_axis(matrix_.axes, plan::isolation_axis))),
        has_levels_(levels_.size() > 1 && contains(matrix_.axes, plan::isolation_axis)) {
    if (line_axes_.empty() && !has_levels_) line_axes_ = only_task;
  }

  /// Nothing if only the columns of a sweep can hold so many cells.
  std::optional<Table> unswept() const {
    const bool may_sweep = contains(line_axes_, matrix_.sweep);
    if (cells_.size() <= (has_levels_ ? most_rows_of_levels : most_rows)) return by_cell();
    if (may_sweep && group_by(cells_, line_axes_).size() > most_rows) return std::nullopt;
    return has_levels_ ? by_level() : by_cell();
  }

  /// A row for each task at the weakest level, and below it one for each level that differs.
  Table by_sweep() const {
    const LabelValues values = values_of(cells_, matrix_.sweep);
    Strings axes = without_axis(line_axes_, matrix_.sweep);
    if (axes.empty()) axes = only_task;
    std::string subject = fmt::format("{} by {}", measure_.header, axis_title(matrix_.sweep));
    if (has_levels_)
      subject += ", at " + level_name(levels_[0]) + " and each level that clearly differs";
    TableBuilder table(title(subject));
    for (const Cells& task : group_by(cells_, axes)) {
      bool is_first = true;
      for (const Line& line : pivot(task, only_level, matrix_.sweep, values)) {
        const plan::AxisValue level = line.first->condition(plan::isolation_axis);
        const Matches matches = report_.ratios.of(line.cells);
        const std::string cost = describe_extreme(matches);
        if (!matches.empty() && cost.empty() && !any_cell(line.cells, is_unsound)) continue;
        auto labels =
            mapped(axes, [&](auto& axis) { return axis_field(axis, line.first->condition(axis)); });
        if (!std::exchange(is_first, false)) {
          labels.assign(axes.size(), Field());
          labels[0].text = join_given({"└ " + level_name(level), cost}, ": ");
          labels[0].essential = cost;
        } else if (has_levels_ && level != levels_[0]) {
          labels[0].text += ", " + level_name(level);
        }
        table.start_row();
        for (std::size_t i = 0; i < axes.size(); ++i) table.label(axis_title(axes[i]), labels[i]);
        TypicalMargin margin;
        table.across(matrix_.sweep, values, line,
                     [&](auto* cell) { return margin.take_from(field_of(cell)); });
        table.remark("typical", margin.field()).numeric = true;
        add_references(table, line.cells);
      }
    }
    return table.finish();
  }

 private:
  /// A row for each cell, with every measure.
  Table by_cell() const {
    const LabelValues swept = values_of(cells_, matrix_.sweep);
    Cells ordered;
    for (Cells group : group_by(cells_, without_axis(line_axes_, matrix_.sweep))) {
      sort_by(group,
              [&](auto* each) { return position_in(swept, each->conditions[matrix_.sweep]); });
      append(ordered, group);
    }
    Cells rows;
    for (const Line& line : pivot(ordered, line_axes_, plan::isolation_axis, levels_))
      append(rows, line.cells);
    erase_if(rows, std::logical_not<>());
    const Measures measures = measures_of(cells_, report_.footnotes.has_rollbacks());
    // pgconc retries after a conflict, and most applications do not.
    const bool has_conflicts =
        any_cell(rows, [](auto& cell) { return cell.summary.conflicted > 0; });
    const bool is_remarkable = any_cell(rows, [](const Cell& cell) {
      return !contains(Strings{"ok", "none"}, check_field({&cell}).text);
    });
    TableBuilder table(title(""), has_levels_ ? with_level(line_axes_) : line_axes_);
    for (const Cell* cell : rows) {
      table.start_row(*cell);
      for (const Measure* measure : measures) {
        measure->add_to(table, measure->field(cell)).optional =
            measure->role == Measure::Role::detail || !measure->numeric;
      }
      if (has_levels_ && has_conflicts) {
        const std::int64_t all = cell->summary.ended();
        const std::string share =
            all == 0 ? "" : percent_text(fraction(cell->summary.conflicted, all));
        table.number("fail if no retry", text_field(share)).optional = !line_axes_.empty();
      }
      table.remark("change", cost_field(cell));
      if (is_remarkable) table.text("check", check_field({cell}));
      add_references(table, {cell});
    }
    return table.finish();
  }

  /// The deciding measure, with a column for each level.
  Table by_level() const {
    TableBuilder table(title(std::string(measure_.header)), line_axes_);
    for (const Line& line : pivot(cells_, line_axes_, plan::isolation_axis, levels_)) {
      table.start_row(*line.first);
      for (std::size_t i = 0; i < levels_.size(); ++i) {
        table.number(level_name(levels_[i]), field_of(line.cells[i]));
        table.remark("change", cost_field(line.cells[i])).optional = i + 1 < levels_.size();
      }
      add_references(table, line.cells);
    }
    return table.finish();
  }

  /// Its ratio to the weakest level, if that is clear.
  Field cost_field(const Cell* cell) const {
    const Matches own = report_.ratios.of({cell});
    const std::string cost = describe_extreme(own);
    return text_field(cost + (!cost.empty() && own[0].has_set_pace() ? " p99" : ""));
  }

  void add_references(TableBuilder& table, const Cells& cells) const {
    table.remark("", text_field(report_.footnotes.references(cells, true))).optional = true;
  }

  Field field_of(const Cell* cell) const {
    Field field = marked_field(measure_, cell);
    if (cell == nullptr || !(cell->summary.anomalies > 0)) return field;
    field.text.insert(0, damage_mark);
    field.tone = Tone::bad;
    return field;
  }

  static std::string level_name(const plan::AxisValue& level) {
    return axis_phrase(plan::isolation_axis, level);
  }

  /// It names what all rows share, which therefore has no column.
  std::string title(const std::string& subject) const {
    const Strings shared = without_axes(with_level(matrix_.axes), line_axes_);
    return join_given({describe_shared(cells_, shared), subject}, ": ");
  }

  const Report& report_;
  const Matrix& matrix_;
  Cells cells_;
  LabelValues levels_;
  const Measure& measure_;
  Strings line_axes_;  ///< those that vary, but for the level
  bool has_levels_;    ///< a variant that fixes its level is not set against the others
};

}  // namespace

std::vector<Table> summary_tables(const Report& report) {
  const Matrix& matrix = report.matrix;
  if (matrix.cells.empty()) return {};
  if (analysis::has_capacity_search(report.results)) return {capacity_lead(matrix).table};
  if (std::optional<Table> table = SummaryTables(report, matrix.cells).unswept())
    return {std::move(*table)};
  const auto is_swept = [&](const Cell& cell) { return matrix.is_swept(cell); };
  std::vector<Table> tables = {
      SummaryTables(report, cells_where(matrix.cells, is_swept)).by_sweep()};
  if (const Cells rest = cells_where(matrix.cells, std::not_fn(is_swept)); !rest.empty())
    tables.push_back(SummaryTables(report, rest).unswept().value());
  return tables;
}

std::vector<Note> summary_legend(const Report& report, const std::vector<Table>& tables) {
  constexpr std::pair<std::string_view, std::string_view> marks[] = {
      {"±", "± is the 95% interval."},
      {">", "> marks a figure that failures made too low."},
      {"!", "! marks a failed check."},
      {"*", "* marks missing runs."},
      {damage_mark, "† marks anomalies, such as lost updates."}};
  std::string figures;
  for (const Table& table : tables) {
    for (const std::vector<Field>& row : table.rows) {
      for (const Field& field : row)
        figures += field.number || starts_with(field.text, "±") ? field.text : "";
    }
  }
  Strings sentences;
  for (const auto& [mark, sentence] : marks) {
    if (has_text(figures, mark)) sentences.emplace_back(sentence);
  }
  results::add(sentences, report.footnotes.own_settings());
  return small_print(sentences);
}

}  // namespace pgconc::report
