// The processes of a job under an MPI launcher.

#include <fmt/core.h>

#include "pgconc/analysis/rank_loads.hpp"
#include "sections.hpp"

namespace pgconc::report {

static Cells with_ranks(const Cells& cells) {
  return cells_where(cells,
                     [](auto& cell) { return has_runs(cell) && !cell.runs[0].ranks.empty(); });
}

Blocks rank_table(const Matrix& matrix) {
  const Cells cells = with_ranks(matrix.cells);
  TableBuilder table("ranks", differing_axes(cells, matrix.axes));
  for (const Cell* cell : cells) {
    for (const auto& [rank, load, host_load] : analysis::rank_loads(*cell)) {
      const double idle = fraction(100 * rank.machine_idle_ticks, rank.machine_ticks);
      table.start_row(*cell);
      table.label("rank", count_field(rank.rank)).numeric = true;
      table.text("host", rank.host);
      table.count("cores", rank.cores).optional = true;
      table.count("threads", rank.threads).optional = true;
      table.count("clients", rank.clients);
      table.count("connections", rank.connections);
      table.count("committed", rank.committed);
      table.number("load %", 100 * load);
      table
          .number("machine busy %",
                  rank.machine_ticks > 0 ? number_field(100 - idle) : number_field({}))
          .optional = true;
    }
  }
  return table.blocks();
}

Header rank_lines(const Cells& cells) {
  const Cells shared = with_ranks(cells);
  if (shared.empty()) return {};
  const Strings hosts = mapped(shared.front()->runs.front().ranks, &results::Rank::host);
  return {{"Ranks",
           fmt::format("{} share the load, on {}", counted(hosts.size(), "process", "processes"),
                       join(without_repeats(hosts), ", "))}};
}

}  // namespace pgconc::report
