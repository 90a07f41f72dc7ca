// What durability costs and buys, and how far standbys lag.

#include <fmt/core.h>

#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Lag;

struct DurabilityStage {
  const char* name;
  std::optional<std::int64_t> Lag::*bytes;
  std::optional<double> Lag::*milliseconds;

  std::optional<double> figure(const Lag& lag, std::string_view unit) const {
    if (unit == "ms") return lag.*milliseconds;
    return lag.*bytes ? std::optional(static_cast<double>(*(lag.*bytes)) / 1024) : std::nullopt;
  }
};
constexpr DurabilityStage stages[] = {{"write", &Lag::write_bytes, &Lag::write_ms},
                                      {"flush", &Lag::flush_bytes, &Lag::flush_ms},
                                      {"replay", &Lag::replay_bytes, &Lag::replay_ms}};
constexpr const char* lag_units[] = {"kB", "ms"};

}  // namespace

Blocks durability_table(const Matrix& matrix) {
  const Cells cells =
      cells_where(matrix.cells, [](auto& cell) { return !cell.could_lose.empty(); });
  TableBuilder table("what durability costs, and what it buys", differing_axes(cells, matrix.axes));
  for (const Cell* cell : cells) {
    table.start_row(*cell);
    table.number("tps", estimate_field(cell->summary.tps));
    table.number("p99 ms", p99_field(cell));
    table.number("lag ms", replay_lag_field(*cell));
    table.text("a crash could lose", cell->could_lose);
  }
  return table.blocks();
}

Blocks lag_table(const Matrix& matrix) {
  TableBuilder table("the greatest lag of any standby", matrix.axes);
  const auto add = [&](const std::optional<results::Replication>& seen, const Cell* cell) {
    if (!seen || !seen->peak.replay_bytes) return;
    table.start_row();
    if (cell != nullptr) table.labels(*cell);
    table.count("standbys", seen->standbys);
    table.count("synchronous", seen->synchronous);
    for (const char* unit : lag_units) {
      for (const DurabilityStage& stage : stages)
        table.number(fmt::format("{} {}", stage.name, unit), stage.figure(seen->peak, unit));
    }
  };
  for (const Cell* cell : matrix.cells) add(cell->observed.replication, cell);
  if (matrix.cells.empty() && matrix.results.watch)
    add(matrix.results.watch->observed.replication, nullptr);
  return table.blocks();
}

std::vector<Chart> lag_charts(const std::string& subject, const results::Timeline& timeline) {
  if (timeline.lag.size() < 2) return {};
  const TimeScale scale(timeline.lag.back().at_ms);
  return mapped(lag_units, [&](const std::string& unit) {
    Chart chart{Chart::Kind::lines, subject + ": lag " + unit, scale.title(), "lag " + unit};
    for (const results::LagPoint& point : timeline.lag) scale.extend(chart, point.at_ms);
    for (const DurabilityStage& stage : stages) {
      const auto point = [&](const Lag& lag) { return point_of(stage.figure(lag, unit)); };
      chart.series.push_back({stage.name, mapped(timeline.lag, point)});
    }
    return chart;
  });
}

std::vector<Chart> lag_charts(const Matrix& matrix) {
  std::vector<Chart> charts;
  for (const Cell* cell : cells_where(matrix.cells, has_runs)) {
    const auto run = greatest_by(cell->runs, [](const results::Run& each) {
      return each.observed.replication.value_or(results::Replication())
          .peak.replay_bytes.value_or(0);
    });
    const std::string subject = fmt::format("{}, run {}", describe_shared({cell}, matrix.axes),
                                            run - cell->runs.begin() + 1);
    append(charts, lag_charts(subject, run->timeline));
  }
  return charts;
}

}  // namespace pgconc::report
