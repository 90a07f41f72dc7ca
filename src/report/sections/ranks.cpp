#include "ranks.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/analysis/rank_loads.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

Cells with_ranks(const Cells& cells) {
  return cells_where(cells, [](const results::Cell& cell) {
    return !cell.runs.empty() && !cell.runs.front().ranks.empty();
  });
}

std::optional<double> machine_busy_percent(const results::Rank& rank) {
  if (rank.machine_ticks <= 0) return std::nullopt;
  return 100 - 100 * static_cast<double>(rank.machine_idle_ticks) /
                   static_cast<double>(rank.machine_ticks);
}

/// Each rank's share and CPU use, in each cell.
Table rank_table(const Matrix& matrix) {
  const Cells cells = with_ranks(matrix.cells);
  const Strings axes = differing_axes(cells, matrix.axes);
  Table table = labelled_table("ranks", axes,
                               {{"rank", true},
                                {"host"},
                                {"cores", true, true},
                                {"threads", true, true},
                                {"clients", true},
                                {"connections", true},
                                {"committed", true},
                                {"load %", true},
                                {"machine busy %", true, true}});
  ++table.label_columns;
  for (const results::Cell* cell : cells) {
    for (const analysis::RankLoad& one : analysis::rank_loads(*cell)) {
      const results::Rank& rank = one.total;
      add_row(table, *cell, axes,
              {count_field(rank.rank), text_field(rank.host), count_field(rank.cores),
               count_field(rank.threads), count_field(rank.clients), count_field(rank.connections),
               count_field(rank.committed), number_field(100 * one.load),
               number_field(machine_busy_percent(rank))});
    }
  }
  return table;
}

void add_ranks(Report& report) {
  report.add_folded("Ranks").blocks = {rank_table(report.matrix)};
}

}  // namespace

std::vector<HeaderLine> rank_lines(const Cells& cells) {
  const Cells shared = with_ranks(cells);
  if (shared.empty()) return {};
  const std::vector<results::Rank>& ranks = shared.front()->runs.front().ranks;
  Strings hosts;
  for (const results::Rank& rank : ranks) add_once(hosts, rank.host);
  return {{"Ranks", fmt::format("{} share the load, on {}",
                                counted(ranks.size(), "process", "processes"), join(hosts, ", "))}};
}

const SectionKind ranks_section{
    [](const Matrix& matrix) { return !with_ranks(matrix.cells).empty(); },
    /*summary=*/nullptr,
    [](Report& report) {
      if (report.matrix.cells.size() <= few_lines) report.tables().add(rank_table(report.matrix));
    },
    add_ranks, add_ranks};

}  // namespace pgconc::report
