// Where the time goes behind --pooler.

#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {

Blocks pooler_table(const Matrix& matrix, bool is_brief) {
  if (!any_cell(matrix.cells, [](auto& cell) { return cell.summary.pooler_wait_ms; })) return {};
  const Cells cells = cells_where(matrix.cells, [&](const Cell& cell) {
    return cell.summary.service_ms && !(is_brief && analysis::is_passed_over(matrix.results, cell));
  });
  TableBuilder table("where a transaction's time goes, mean ms",
                     cells.size() > 1 ? differing_axes(cells, matrix.axes) : Strings{"pool_size"});
  for (const Cell* cell : cells) {
    const results::Summary& summary = cell->summary;
    const double latency = figure_of(summary.latency_ms, &results::Percentiles::mean).value_or(0);
    const double service = summary.service_ms.value().mean;
    table.start_row(*cell);
    table.number("latency", latency);
    table.number("in client", std::max(latency - service, 0.0));
    table.number("in pooler's queue", summary.pooler_wait_ms);
    table.number("in server", std::max(service - summary.pooler_wait_ms.value_or(0), 0.0));
  }
  return table.blocks();
}

}  // namespace pgconc::report
