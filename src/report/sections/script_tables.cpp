#include <fmt/core.h>

#include "pgconc/results/application.hpp"
#include "pgconc/sql/statement.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Part;
using results::Percentiles;

Table table_of(const Cells& cells, const Strings& axes, const char* noun,
               std::vector<Part> Cell::*parts) {
  TableBuilder table(fmt::format("{}s of {}", noun, describe_shared(cells, axes)),
                     differing_axes(cells, axes));
  const bool rolls_back = any_cell(cells, [](auto& cell) { return cell.summary.rolled_back > 0; });
  for (const Cell* cell : cells) {
    for (const Part& part : cell->*parts) {
      const std::optional<Percentiles> latency = results::percentiles_of(part.latency);
      table.start_row(*cell);
      table.label(noun, part_name_field(part));
      table.count("count", part.latency.count());
      table.number("mean ms", figure_of(latency, &Percentiles::mean)).optional = true;
      table.number("p50 ms", figure_of(latency, &Percentiles::p50)).optional = true;
      table.number("p99 ms", figure_of(latency, &Percentiles::p99));
      table.count("retries", part.retries);
      table.number("failed", trouble_field(part.failed));
      if (rolls_back) table.count("rolled back", part.rolled_back);
    }
  }
  return table.finish();
}

Table plans_table(const Cells& cells, const Strings& axes) {
  TableBuilder table("plans of " + describe_shared(cells, axes), differing_axes(cells, axes));
  Strings seen;
  for (const Cell* cell : cells) {
    for (const Part& part : cell->statements) {
      const results::PartFindings& own = part.of_cell;
      if (own.plan.empty() || contains(seen, part.name + own.plan)) continue;
      seen.push_back(part.name + own.plan);
      table.start_row(*cell);
      table.label("statement", part_name_field(part));
      table.count("buffers", own.buffers);
      table.text("plan", own.plan);
    }
  }
  return table.finish();
}

}  // namespace

Field part_name_field(const Part& part) {
  Field field = text_field(one_line(part.name));
  field.essential = sql::table_clause(field.text);
  return field;
}

std::vector<Table> script_tables(const Matrix& matrix, bool is_abridged) {
  const bool abridged = is_abridged && group_by(matrix.cells, matrix.row_axes).size() > few_lines;
  std::vector<Table> tables;
  for (const Cells& task : group_by(matrix.cells, only_task)) {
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
