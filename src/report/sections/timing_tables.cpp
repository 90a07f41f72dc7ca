#include "timing_tables.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/value_formats.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using Role = Measure::Role;

/// Of a sweep that is shown with every measure.
constexpr std::size_t most_columns = 6;

/// Ends each row with the verdict on `cells[row]`, and the notes that concern them.
void add_verdicts(Table& table, const std::vector<Cells>& cells, const Footnotes& footnotes) {
  bool all_well = true;
  Strings references;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const Field verdict = cells[row].empty() ? Field() : check_field(cells[row]);
    all_well = all_well && (cells[row].empty() || verdict.tone == Tone::good);
    table.rows[row].push_back(verdict);
    references.push_back(footnotes.references(cells[row]));
  }
  // Marks in a sweep's fields say the same, as does the report's last line if every check passed.
  const bool is_sweep = !cells.empty() && cells.front().size() > 1;
  table.columns.push_back({"check", false, all_well || is_sweep});
  add_reference_column(table, references);
}

std::vector<Line> lines_of(const Matrix& matrix, const Level& level) {
  return pivot(level.swept, matrix.row_axes, matrix.sweep, values_of(level.swept, matrix.sweep));
}

Table empty_sweep_table(const Matrix& matrix, const Level& level, std::string_view subject) {
  return pivot_table(fmt::format("{}: {} by {}", level.name, subject, axis_title(matrix.sweep)),
                     matrix.row_axes, matrix.sweep, values_of(level.swept, matrix.sweep));
}

Table sweep_table(const Matrix& matrix, const Level& level, const Measure& measure) {
  Table table = empty_sweep_table(matrix, level, measure.header);
  for (const Line& line : lines_of(matrix, level)) {
    std::vector<Field>& row = add_row(table, *line.first, matrix.row_axes);
    for (const Cell* cell : line.cells) row.push_back(marked_field(measure, cell));
  }
  return table;
}

/// A row for each line and each of its measures that is `wanted`.
template <typename Predicate>
Table stacked_table(const Matrix& matrix, const Level& level, std::string_view subject,
                    const Predicate& wanted, std::vector<Cells>& cells_of_rows) {
  Table table = empty_sweep_table(matrix, level, subject);
  table.columns.insert(table.columns.begin() + static_cast<std::ptrdiff_t>(table.label_columns++),
                       {"measure"});
  for (const Line& line : lines_of(matrix, level)) {
    bool first = true;
    for (const Measure* measure : measures_of(line.cells)) {
      if (!wanted(*measure)) continue;
      std::vector<Field>& row = add_row(table, *line.first, matrix.row_axes);
      row.push_back(text_field(std::string(measure->header)));
      for (const Cell* cell : line.cells) {
        row.push_back(first ? marked_field(*measure, cell) : measure->field(cell));
      }
      cells_of_rows.push_back(first ? line.cells : Cells());
      first = false;
    }
  }
  return table;
}

/// A row for each value, under a title that names what the lines share.
Table upright_table(const Matrix& matrix, const Level& level, const Footnotes& footnotes) {
  Cells cells;
  for (const Line& line : lines_of(matrix, level)) {
    std::copy_if(line.cells.begin(), line.cells.end(), std::back_inserter(cells),
                 [](const Cell* cell) { return cell != nullptr; });
  }
  Strings axes = differing_axes(cells, matrix.row_axes);
  axes.push_back(matrix.sweep);
  const std::string shared = describe_shared(cells, matrix.row_axes);
  return measures_table(level.name + (shared.empty() ? "" : ": " + shared), cells, axes, footnotes);
}

std::vector<Table> sweep_tables(const Matrix& matrix, const Level& level,
                                const Footnotes& footnotes) {
  const std::vector<Line> lines = lines_of(matrix, level);
  std::vector<Table> tables;
  std::vector<Cells> cells_of_rows;
  if (lines.size() <= few_lines && lines.front().cells.size() > most_columns) {
    return {upright_table(matrix, level, footnotes)};
  }
  if (lines.size() <= few_lines) {
    const auto every = [](const Measure& /*measure*/) { return true; };
    tables.push_back(stacked_table(matrix, level, "measures", every, cells_of_rows));
    add_verdicts(tables.front(), cells_of_rows, footnotes);
    return tables;
  }
  for (const Measure* measure : headlines_of(level.swept)) {
    tables.push_back(sweep_table(matrix, level, *measure));
  }
  for (const Line& line : lines) cells_of_rows.push_back(line.cells);
  add_verdicts(tables.front(), cells_of_rows, footnotes);
  const auto is_incident = [](const Measure& measure) { return measure.role == Role::incident; };
  Table incidents = stacked_table(matrix, level, "other outcomes", is_incident, cells_of_rows);
  if (!incidents.rows.empty()) tables.push_back(std::move(incidents));
  return tables;
}

}  // namespace

void add_reference_column(Table& table, const Strings& references) {
  if (join(references, "").empty()) return;
  table.columns.push_back({"", false, true});
  for (std::size_t row = 0; row < references.size(); ++row)
    table.rows[row].push_back(text_field(references[row]));
}

Table measures_table(std::string title, const Cells& cells, const Strings& axes,
                     const Footnotes& footnotes) {
  Table table = labelled_table(std::move(title), axes);
  const Measures measures = measures_beside_notes(cells, footnotes.has_rollbacks());
  for (const Measure* measure : measures) {
    table.columns.push_back(
        {std::string(measure->header), measure->numeric, measure->role == Role::detail});
  }
  std::vector<Cells> cells_of_rows;
  for (const Cell* cell : cells) {
    std::vector<Field>& row = add_row(table, *cell, axes);
    for (const Measure* measure : measures) row.push_back(measure->field(cell));
    cells_of_rows.push_back({cell});
  }
  add_verdicts(table, cells_of_rows, footnotes);
  return table;
}

Table pivot_table(std::string title, const Strings& axes, std::string_view axis,
                  const LabelValues& values) {
  Table table = labelled_table(std::move(title), axes);
  for (const plan::AxisValue& value : values) {
    table.columns.push_back({axis_field(axis, value).text, true});
  }
  return table;
}

std::vector<Table> level_tables(const Matrix& matrix, const Level& level,
                                const Footnotes& footnotes) {
  std::vector<Table> tables;
  if (!level.swept.empty()) tables = sweep_tables(matrix, level, footnotes);
  if (level.unswept.empty()) return tables;
  std::string title = level.name;
  if (!matrix.sweep.empty())
    title += fmt::format(": tasks outside the sweep of {}", axis_title(matrix.sweep));
  tables.push_back(measures_table(std::move(title), level.unswept, matrix.row_axes, footnotes));
  return tables;
}

}  // namespace pgconc::report
