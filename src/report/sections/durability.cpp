#include "durability.hpp"

#include <fmt/core.h>

#include "../model/chart_scales.hpp"
#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "charts/charted_table.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Lag;

struct DurabilityStage {
  std::string_view name;
  std::optional<std::int64_t> Lag::*bytes;
  std::optional<double> Lag::*milliseconds;
};
constexpr DurabilityStage stages[] = {{"write", &Lag::write_bytes, &Lag::write_ms},
                                      {"flush", &Lag::flush_bytes, &Lag::flush_ms},
                                      {"replay", &Lag::replay_bytes, &Lag::replay_ms}};

std::optional<double> figure(const Lag& lag, const DurabilityStage& stage, bool in_bytes) {
  if (!in_bytes) return lag.*stage.milliseconds;
  const std::optional<std::int64_t>& bytes = lag.*stage.bytes;
  return bytes ? std::optional(static_cast<double>(*bytes) / 1024) : std::nullopt;
}

const char* unit(bool in_bytes) {
  return in_bytes ? "kB" : "ms";
}

Table empty_lag_table(const Strings& axes) {
  Table table = labelled_table("the greatest lag of any standby", axes,
                               {{"standbys", true}, {"synchronous", true}});
  for (const bool in_bytes : {true, false}) {
    for (const DurabilityStage& stage : stages) {
      table.columns.push_back({fmt::format("{} {}", stage.name, unit(in_bytes)), true});
    }
  }
  return table;
}

void add_lag_row(Table& table, std::vector<Field> row, const results::Observation& observed) {
  const std::optional<results::Replication>& seen = observed.replication;
  if (!seen || !seen->peak.replay_bytes) return;
  row.insert(row.end(), {count_field(seen->standbys), count_field(seen->synchronous)});
  for (const bool in_bytes : {true, false}) {
    for (const DurabilityStage& stage : stages)
      row.push_back(number_field(figure(seen->peak, stage, in_bytes)));
  }
  table.rows.push_back(std::move(row));
}

std::vector<Table> unless_empty(Table table) {
  return table.rows.empty() ? std::vector<Table>() : std::vector{std::move(table)};
}

}  // namespace

Field replay_lag_field(const Cell& cell) {
  const auto& seen = cell.observed.replication;
  return number_field(seen ? seen->peak.replay_ms : std::nullopt);
}

std::vector<Table> durability_tables(const Matrix& matrix) {
  const Cells cells =
      cells_where(matrix.cells, [](const Cell& cell) { return !cell.could_lose.empty(); });
  const Strings axes = differing_axes(cells, matrix.axes);
  Table table =
      labelled_table("what durability costs, and what it buys", axes,
                     {{"tps", true}, {"p99 ms", true}, {"lag ms", true}, {"a crash could lose"}});
  for (const Cell* cell : cells) {
    add_row(table, *cell, axes,
            {estimate_field(cell->summary.tps), p99_field(cell), replay_lag_field(*cell),
             text_field(cell->could_lose)});
  }
  return unless_empty(std::move(table));
}

std::vector<Table> lag_tables(const Matrix& matrix) {
  Table table = empty_lag_table(matrix.axes);
  for (const Cell* cell : matrix.cells)
    add_lag_row(table, label_fields(*cell, matrix.axes), cell->observed);
  return unless_empty(std::move(table));
}

std::vector<Table> lag_tables(const results::Observation& observed) {
  Table table = empty_lag_table({});
  add_lag_row(table, {}, observed);
  return unless_empty(std::move(table));
}

std::vector<Chart> lag_charts(const std::string& subject, const results::Timeline& timeline) {
  std::vector<Chart> charts;
  if (timeline.lag.size() < 2) return charts;
  const TimeScale scale(timeline.lag.back().at_ms);
  for (const bool in_bytes : {true, false}) {
    const std::string measure = fmt::format("lag {}", unit(in_bytes));
    Chart& chart = charts.emplace_back(
        Chart{Chart::Kind::lines, subject + ": " + measure, scale.title(), measure});
    for (const results::LagPoint& point : timeline.lag) scale.extend(chart, point.at_ms);
    for (const DurabilityStage& stage : stages) {
      Series& series = chart.series.emplace_back(Series{std::string(stage.name)});
      for (const results::LagPoint& point : timeline.lag) {
        const std::optional<double> value = figure(point, stage, in_bytes);
        series.points.push_back(value ? std::optional(Point{*value}) : std::nullopt);
      }
    }
  }
  return charts;
}

std::vector<Chart> lag_charts(const Matrix& matrix) {
  const auto peak = [](const results::Run& run) {
    return run.observed.replication ? run.observed.replication->peak.replay_bytes.value_or(0) : 0;
  };
  std::vector<Chart> charts;
  for (const Cell* cell : matrix.cells) {
    const auto run = greatest_by(cell->runs, [&](const auto& each) { return peak(each); });
    if (run == cell->runs.end()) continue;
    const std::string subject = fmt::format("{}, run {}", describe_shared({cell}, matrix.axes),
                                            run - cell->runs.begin() + 1);
    results::add(charts, lag_charts(subject, run->timeline));
  }
  return charts;
}

const SectionKind durability_section{
    has_cells, [](Report& report) { append(report.tables(), durability_tables(report.matrix)); },
    [](Report& report) {
      append(report.tables(), durability_tables(report.matrix));
      append(report.tables(), lag_tables(report.matrix));
    },
    [](Report& report) { append(report.add("Durability"), durability_tables(report.matrix)); },
    [](Report& report) {
      Section& sheet = report.add("Durability");
      for (const Table& table : durability_tables(report.matrix))
        sheet.add(with_margin_columns(table));
      append(sheet, lag_tables(report.matrix));
      add_charts(sheet, lag_charts(report.matrix), most_sheet_charts);
    }};

}  // namespace pgconc::report
