// Where the time goes behind --pooler.

#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

Table queue_table(const Report& report) {
  const Matrix& matrix = report.matrix;
  const Cells cells = cells_where(matrix.cells, [&](const Cell& cell) {
    return cell.summary.service_ms &&
           !(report.is_summary && analysis::is_passed_over(report.results, cell));
  });
  const Strings axes = cells.size() > 1 ? differing_axes(cells, matrix.axes) : Strings{"pool_size"};
  Table table = labelled_table(
      "where a transaction's time goes, mean ms", axes,
      {{"latency", true}, {"in client", true}, {"in pooler's queue", true}, {"in server", true}});
  for (const Cell* cell : cells) {
    const results::Summary& summary = cell->summary;
    const auto mean = [](const auto& times) {
      return figure_of(times, &results::Percentiles::mean).value_or(0);
    };
    add_row(table, *cell, axes,
            {number_field(mean(summary.latency_ms)),
             number_field(std::max(mean(summary.latency_ms) - mean(summary.service_ms), 0.0)),
             number_field(summary.pooler_wait_ms),
             number_field(
                 std::max(mean(summary.service_ms) - summary.pooler_wait_ms.value_or(0), 0.0))});
  }
  return table;
}

void add_to_other_tables(Report& report) {
  if (Table table = queue_table(report); !table.rows.empty()) report.tables().add(std::move(table));
}

void add_pooler_section(Report& report) {
  report.add("Pooler").add(queue_table(report));
}

}  // namespace

const SectionKind pooler_section{
    [](const Matrix& matrix) {
      return any_cell(matrix.cells,
                      [](const Cell& cell) { return cell.summary.pooler_wait_ms.has_value(); });
    },
    add_to_other_tables,
    add_to_other_tables,
    add_pooler_section,
    add_pooler_section,
    nullptr,
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      table.number("pooler_wait_ms", cell.summary.pooler_wait_ms);
    }};

}  // namespace pgconc::report
