// Tables of what was measured.

#include <fmt/core.h>

#include "sections.hpp"

namespace pgconc::report {
namespace {

/// Of a sweep that is shown with every measure.
constexpr std::size_t most_columns = 6;

/// Ends a row with the verdict on `cells`, and the notes that concern them. Where it `is_minor`,
/// marks in the row say the same, or else the report's conclusion.
void add_verdict(TableBuilder& table, const Report& report, const Cells& cells, bool is_minor) {
  table.text("check", cells.empty() ? Field() : check_field(cells)).optional = is_minor;
  table.remark("", text_field(report.footnotes.references(cells))).optional = true;
}

/// One level's tables along the sweep.
class SweepTables {
 public:
  SweepTables(const Report& report, const Level& level)
      : report_(report),
        matrix_(report.matrix),
        level_(level),
        values_(values_of(level.swept, matrix_.sweep)),
        lines_(matrix_.lines_of(level)) {}

  Blocks blocks() const {
    if (lines_.size() <= few_lines)
      return values_.size() > most_columns ? upright() : stacked(true);
    Blocks tables;
    for (const Measure* measure : headlines_of(level_.swept)) {
      TableBuilder table = start(measure->header);
      for (const Line& line : lines_) {
        table.start_row(*line.first);
        table.across(matrix_.sweep, values_, line,
                     [&](auto* cell) { return marked_field(*measure, cell); });
        if (tables.empty()) add_verdict(table, report_, line.cells, true);
      }
      append(tables, table.blocks());
    }
    return gathered(tables, stacked(false));
  }

 private:
  TableBuilder start(std::string_view subject) const {
    return TableBuilder(
        fmt::format("{}: {} by {}", level_.name, subject, axis_title(matrix_.sweep)),
        matrix_.row_axes);
  }

  /// A row for each line and each of its measures: all of them, or else only the incidents.
  Blocks stacked(bool has_all) const {
    TableBuilder table = start(has_all ? "measures" : "other outcomes");
    for (const Line& line : lines_) {
      bool is_first = true;
      for (const Measure* measure : measures_of(line.cells)) {
        if (!has_all && measure->role != Measure::Role::incident) continue;
        table.start_row(*line.first);
        table.label("measure", std::string(measure->header));
        table.across(matrix_.sweep, values_, line, [&](const Cell* cell) {
          return is_first ? marked_field(*measure, cell) : measure->field(cell);
        });
        if (has_all) add_verdict(table, report_, is_first ? line.cells : Cells(), true);
        is_first = false;
      }
    }
    return table.blocks();
  }

  /// A row for each value, under a title that names what the lines share.
  Blocks upright() const {
    Cells cells;
    for (const Line& line : lines_) append(cells, line.cells);
    erase_if(cells, std::logical_not<>());
    Strings axes = differing_axes(cells, matrix_.row_axes);
    axes.push_back(matrix_.sweep);
    const std::string title =
        join_given({level_.name, describe_shared(cells, matrix_.row_axes)}, ": ");
    return {measures_table(report_, title, cells, axes)};
  }

  const Report& report_;
  const Matrix& matrix_;
  const Level& level_;
  LabelValues values_;
  std::vector<Line> lines_;
};

}  // namespace

Table measures_table(const Report& report, std::string title, const Cells& cells,
                     const Strings& axes) {
  TableBuilder table(std::move(title), axes);
  const Measures measures = measures_of(cells, report.footnotes.has_rollbacks());
  const bool all_well =
      all_of(cells, [](auto* cell) { return check_field({cell}).tone == Tone::good; });
  for (const Cell* cell : cells) {
    table.start_row(*cell);
    for (const Measure* measure : measures)
      measure->add_to(table, measure->field(cell)).optional =
          measure->role == Measure::Role::detail;
    add_verdict(table, report, {cell}, all_well);
  }
  return table.finish();
}

Blocks level_tables(const Report& report) {
  const Matrix& matrix = report.matrix;
  const std::string outside =
      matrix.sweep.empty() ? "" : ": tasks outside the sweep of " + axis_title(matrix.sweep);
  Blocks tables;
  for (const Level& level : matrix.levels) {
    append(tables, SweepTables(report, level).blocks());
    if (!level.unswept.empty())
      tables.emplace_back(
          measures_table(report, level.name + outside, level.unswept, matrix.row_axes));
  }
  return tables;
}

}  // namespace pgconc::report
