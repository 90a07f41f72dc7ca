#include "script_tables.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Part;
using results::Percentiles;

void add_figures(std::vector<Field>& row, const Part& part) {
  row.push_back(part_name_field(part));
  row.push_back(count_field(part.latency.count()));
  const std::optional<Percentiles> latency = results::percentiles_of(part.latency);
  for (const auto member : {&Percentiles::mean, &Percentiles::p50, &Percentiles::p99}) {
    row.push_back(number_field(figure_of(latency, member)));
  }
  row.push_back(count_field(part.retries));
  row.push_back(count_field(part.failed, part.failed > 0 ? Tone::bad : Tone::plain));
  row.push_back(count_field(part.rolled_back));
}

Table table_of(const Cells& cells, const Strings& all_axes, const char* noun,
               std::vector<Part> Cell::*parts) {
  const Strings axes = differing_axes(cells, all_axes);
  Table table =
      labelled_table(fmt::format("{}s of {}", noun, describe_shared(cells, all_axes)), axes);
  ++table.label_columns;
  table.columns.insert(table.columns.end(), {{noun},
                                             {"count", true},
                                             {"mean ms", true, true},
                                             {"p50 ms", true, true},
                                             {"p99 ms", true},
                                             {"retries", true},
                                             {"failed", true}});
  const auto rolls_back = [](const Cell& cell) { return cell.summary.rolled_back > 0; };
  if (any_cell(cells, rolls_back)) table.columns.push_back({"rolled back", true});
  for (const Cell* cell : cells) {
    for (const Part& part : cell->*parts) {
      std::vector<Field>& row = add_row(table, *cell, axes);
      add_figures(row, part);
      row.resize(table.columns.size());
    }
  }
  return table;
}

Table plans_table(const Cells& cells, const Strings& all_axes) {
  const Strings axes = differing_axes(cells, all_axes);
  Table table = labelled_table("plans of " + describe_shared(cells, all_axes), axes,
                               {{"statement"}, {"buffers", true}, {"plan"}});
  ++table.label_columns;
  Strings seen;
  for (const Cell* cell : cells) {
    for (const Part& part : cell->statements) {
      const results::PartFindings& own = part.of_cell;
      if (own.plan.empty() || contains(seen, part.name + own.plan)) continue;
      seen.push_back(part.name + own.plan);
      add_row(table, *cell, axes,
              {part_name_field(part),
               own.buffers ? count_field(*own.buffers) : number_field(std::nullopt),
               text_field(own.plan)});
    }
  }
  return table;
}

}  // namespace

Field part_name_field(const Part& part) {
  Field field = text_field(one_line(part.name));
  field.essential = sql::table_clause(field.text);
  return field;
}

std::vector<Table> script_tables(const Matrix& matrix, Detail detail) {
  const bool abridged =
      detail == Detail::brief && group_by(matrix.cells, matrix.row_axes).size() > few_lines;
  std::vector<Table> tables;
  for (const Cells& task : group_by(matrix.cells, {std::string(plan::task_axis)})) {
    // The order-entry task and an application have tables of their own.
    Cells mixes = cells_where(task, [](const Cell& cell) {
      return cell.scripts.size() > 1 && !cell.order_entry && !results::runs_application(cell);
    });
    if (abridged) mixes = at_last_value(mixes, matrix.sweep);
    if (!mixes.empty()) tables.push_back(table_of(mixes, matrix.axes, "script", &Cell::scripts));
    const Cells timed = cells_where(task, [](const Cell& cell) {
      const auto is_only_planned = [](const Part& part) {
        return part.of_cell.runs.empty() && !part.of_cell.plan.empty();
      };
      return !cell.statements.empty() && none_of(cell.statements, is_only_planned);
    });
    if (!timed.empty())
      tables.push_back(table_of(timed, matrix.axes, "statement", &Cell::statements));
    if (Table plans = plans_table(task, matrix.axes); !plans.rows.empty())
      tables.push_back(std::move(plans));
  }
  return tables;
}

}  // namespace pgconc::report
