#include <fmt/core.h>

#include <functional>

#include "../../model/labels.hpp"
#include "../../model/measures.hpp"
#include "../changes/contrast.hpp"
#include "../timing_tables.hpp"
#include "summary.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

/// More rows than these call for a denser shape. With levels, the first shape has a row for each.
constexpr std::size_t most_rows = 24;
constexpr std::size_t most_rows_of_levels = 12;

constexpr std::string_view damage_mark = "†";

bool is_unsound(const Cell& cell) {
  return cell.status != results::Status::ok || !cell.checks_pass() || cell.summary.anomalies > 0;
}

/// A margin beside each of so many figures would bury them, so their median follows them instead.
std::vector<Field> with_one_margin(std::vector<Field> figures) {
  std::multimap<double, std::string> margins;
  for (Field& field : figures) {
    const std::size_t at = field.text.find(plus_minus);
    if (at == std::string::npos || !field.ci95 || !(field.number > 0)) continue;
    margins.emplace(field.ci95->high / *field.number, trim(field.text.substr(at)));
    field.text.resize(at);
  }
  const auto middle = std::next(margins.begin(), static_cast<std::ptrdiff_t>(margins.size() / 2));
  figures.push_back(margins.empty() ? Field() : text_field(middle->second, Tone::muted));
  return figures;
}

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
    if (line_axes_.empty() && !has_levels_) line_axes_ = {std::string(plan::task_axis)};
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
    if (axes.empty()) axes = {std::string(plan::task_axis)};
    Table table =
        pivot_table(title(fmt::format("{} by {}", measure_.header, axis_title(matrix_.sweep))),
                    axes, matrix_.sweep, values);
    if (has_levels_)
      table.title +=
          fmt::format(", at {} and each level that clearly differs", level_name(levels_[0]));
    table.columns.push_back({"typical", true});
    std::vector<Cells> cells_of_rows;
    for (const Cells& task : group_by(cells_, axes)) {
      const std::size_t first_row = table.rows.size();
      for (const Line& line :
           pivot(task, {std::string(plan::isolation_axis)}, matrix_.sweep, values)) {
        const plan::AxisValue level = line.first->condition(plan::isolation_axis);
        const std::string cost = describe_extreme(report_.ratios.of(line.cells));
        const bool is_compared = !report_.ratios.of(line.cells).empty();
        if (is_compared && cost.empty() && !any_cell(line.cells, is_unsound)) continue;
        std::vector<Field> row = label_fields(*line.first, axes);
        if (table.rows.size() > first_row) {
          row.assign(axes.size(), Field());
          row[0] = text_field("└ " + level_name(level) + (cost.empty() ? "" : ": " + cost));
          row[0].essential = cost;
        } else if (has_levels_ && level != levels_[0]) {
          row[0].text += ", " + level_name(level);
        }
        std::vector<Field> figures;
        for (const Cell* cell : line.cells) figures.push_back(field_of(cell));
        results::add(row, with_one_margin(std::move(figures)));
        table.rows.push_back(std::move(row));
        cells_of_rows.push_back(line.cells);
      }
    }
    if (all_of(table.rows, [](const auto& row) { return row.back().text.empty(); })) {
      table.columns.pop_back();
      for (std::vector<Field>& row : table.rows) row.pop_back();
    }
    add_references(table, cells_of_rows);
    return table;
  }

 private:
  /// A row for each cell, with every measure.
  Table by_cell() const {
    Strings axes = line_axes_;
    if (has_levels_) axes.emplace_back(plan::isolation_axis);
    Table table = labelled_table(title(""), axes);
    const Measures measures = measures_beside_notes(cells_, report_.footnotes.has_rollbacks());
    for (const Measure* measure : measures) {
      table.columns.push_back({std::string(measure->header), measure->numeric,
                               measure->role == Measure::Role::detail || !measure->numeric});
    }
    const LabelValues swept = values_of(cells_, matrix_.sweep);
    Cells ordered;
    for (Cells group : group_by(cells_, without_axis(line_axes_, matrix_.sweep))) {
      sort_by(group, [&](const Cell* each) {
        return position_in(swept, each->conditions[matrix_.sweep]);
      });
      results::add(ordered, group);
    }
    Cells rows;
    for (const Line& line : pivot(ordered, line_axes_, plan::isolation_axis, levels_))
      results::add(rows, cells_where(line.cells, [](const Cell& /*cell*/) { return true; }));
    std::vector<Cells> cells_of_rows;
    for (const Cell* cell : rows) {
      std::vector<Field>& row = add_row(table, *cell, axes);
      for (const Measure* measure : measures) row.push_back(measure->field(cell));
      cells_of_rows.push_back({cell});
    }
    if (has_levels_) add_failures_without_retries(table, rows);
    add_costs(table, rows, false);
    const auto is_remarkable = [](const Cell& cell) {
      return !contains(Strings{"ok", "none"}, check_field({&cell}).text);
    };
    if (any_cell(rows, is_remarkable)) {
      table.columns.push_back({"check"});
      for (std::size_t i = 0; i < rows.size(); ++i) table.rows[i].push_back(check_field({rows[i]}));
    }
    add_references(table, cells_of_rows);
    return table;
  }

  /// The deciding measure, with a column for each level.
  Table by_level() const {
    const std::vector<Line> lines = pivot(cells_, line_axes_, plan::isolation_axis, levels_);
    Table table = labelled_table(title(std::string(measure_.header)), line_axes_);
    std::vector<Cells> cells_of_rows;
    for (const Line& line : lines) {
      table.rows.push_back(label_fields(*line.first, line_axes_));
      cells_of_rows.push_back(line.cells);
    }
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      table.columns.push_back({level_name(levels_[level]), true});
      Cells column;
      for (std::size_t row = 0; row < lines.size(); ++row)
        table.rows[row].push_back(field_of(column.emplace_back(lines[row].cells[level])));
      add_costs(table, column, level + 1 < levels_.size());
    }
    add_references(table, cells_of_rows);
    return table;
  }

  /// A column of the clear ratios to the weakest level, if `cells[row]` has one in any row.
  void add_costs(Table& table, const Cells& cells, bool optional) const {
    if (describe_extreme(report_.ratios.of(cells)).empty()) return;
    table.columns.push_back({"change", false, optional});
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const Matches own = report_.ratios.of({cells[row]});
      const std::string cost = describe_extreme(own);
      const bool by_p99 = !cost.empty() && own[0].has_set_pace();
      table.rows[row].push_back(text_field(cost + (by_p99 ? " p99" : "")));
    }
  }

  /// pgconc retries after a conflict, and most applications do not.
  void add_failures_without_retries(Table& table, const Cells& cells) const {
    if (!any_cell(cells, [](const Cell& cell) { return cell.summary.conflicted > 0; })) return;
    table.columns.push_back({"fail if no retry", true, !line_axes_.empty()});
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const results::Summary& own = cells[row]->summary;
      const double share = static_cast<double>(own.conflicted) / static_cast<double>(own.ended());
      table.rows[row].push_back(
          own.ended() == 0 ? Field() : text_field(share > 0 ? percent_text(share) : "0%"));
    }
  }

  void add_references(Table& table, const std::vector<Cells>& cells_of_rows) const {
    Strings references;
    for (const Cells& cells : cells_of_rows)
      references.push_back(report_.footnotes.summary_references(cells));
    add_reference_column(table, references);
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
    Strings axes = with_level(matrix_.axes);
    for (const std::string& axis : line_axes_) axes = without_axis(axes, axis);
    const std::string shared = describe_shared(cells_, axes);
    return shared + (shared.empty() || subject.empty() ? "" : ": ") + subject;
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
  if (std::optional<ChartedTable> own = own_lead(matrix)) return {std::move(own->table)};
  if (std::optional<Table> table = SummaryTables(report, matrix.cells).unswept())
    return {std::move(*table)};
  const auto is_swept = [&](const Cell& cell) {
    return !plan::is_null(cell.conditions[matrix.sweep]);
  };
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
  if (sentences.empty()) return {};
  return {{"", join(sentences, " "), Tone::muted}};
}

}  // namespace pgconc::report
