#include "waits.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/tidy_table.hpp"
#include "../model/value_formats.hpp"
#include "../model/wait_meanings.hpp"
#include "durability.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Observation;
using results::Wait;
using WaitRow = std::vector<Field>;

/// More bands than this cannot be told apart.
constexpr std::size_t most_bands = 7;

Field share_field(const Observation& observed, double share) {
  if (!observed.has_enough_samples()) return text_field("too few", Tone::muted);
  return {with_commas(share * 100, 1), share * 100, 1};
}

Field counter_field(const std::optional<std::int64_t>& count) {
  return count ? count_field(*count) : number_field(std::nullopt);
}

void add_columns(Table& table, const Strings& numeric_headers) {
  for (const std::string& header : numeric_headers) table.columns.push_back({header, true});
}

void add_wait_columns(Table& table) {
  table.columns.insert(table.columns.end(), {{"type"}, {"event"}});
  table.label_columns = table.columns.size();
  add_columns(table, {"samples", "share %"});
  table.columns.push_back({"waiting for"});
}

WaitRow wait_row(WaitRow row, const Observation& observed, const Wait& wait) {
  row.insert(row.end(), {text_field(wait.type), text_field(wait.event), count_field(wait.samples),
                         share_field(observed, wait.share),
                         text_field(meaning_of(wait) == wait.event ? "" : meaning_of(wait))});
  return row;
}

const Strings& counter_headers() {
  static const Strings headers = {"WAL bytes", "WAL flushes", "checkpoints", "deadlocks"};
  return headers;
}

WaitRow counter_row(WaitRow row, const results::ServerCounters& server) {
  for (const auto& count :
       {server.wal_bytes, server.wal_flushes, server.checkpoints, server.deadlocks}) {
    row.push_back(counter_field(count));
  }
  return row;
}

}  // namespace

Field top_wait_field(const Observation& observed) {
  if (!observed.has_enough_samples()) return text_field("too few samples", Tone::muted);
  const auto [meaning, share] = top_meaning(observed);
  return text_field(fmt::format("{} {:.0f}%", meaning, share * 100));
}

Table waits_table(std::string title, const Observation& observed) {
  Table table{std::move(title)};
  add_wait_columns(table);
  Wait others{"others", "each below 1%"};
  for (const Wait& wait : observed.waits) {
    if (wait.share >= 0.01) {
      table.rows.push_back(wait_row({}, observed, wait));
      continue;
    }
    others.samples += wait.samples;
    others.share += wait.share;
  }
  if (others.samples > 0) table.rows.push_back(wait_row({}, observed, others));
  return table;
}

static std::vector<Table> wait_tables(const Matrix& matrix) {
  std::vector<Table> tables;
  for (const Cell* cell : matrix.cells) {
    if (!cell->observed.has_enough_samples()) continue;
    tables.push_back(
        waits_table("waits of " + describe_shared({cell}, matrix.axes), cell->observed));
  }
  return tables;
}

static std::vector<Table> counter_tables(const Matrix& matrix) {
  Table server = labelled_table("server counters, over all runs", matrix.axes);
  add_columns(server, counter_headers());
  Table scans = labelled_table("tables, over all runs", matrix.axes);
  scans.columns.push_back({"table"});
  ++scans.label_columns;
  add_columns(scans, {"sequential scans", "index scans", "rows written", "lock waits seen"});
  scans.columns.push_back({"predicate-locked whole"});
  for (const Cell* cell : matrix.cells) {
    const Observation& observed = cell->observed;
    const WaitRow labels = label_fields(*cell, matrix.axes);
    if (observed.server.wal_bytes || observed.server.checkpoints) {
      server.rows.push_back(counter_row(labels, observed.server));
    }
    const bool looked = observed.sampling.lock_polls > 0;
    for (const results::TableActivity& table : observed.tables) {
      WaitRow& row = scans.rows.emplace_back(labels);
      row.insert(row.end(), {text_field(table.name), counter_field(table.seq_scans),
                             counter_field(table.index_scans), counter_field(table.rows_written),
                             looked ? count_field(table.lock_waits) : counter_field(std::nullopt),
                             text_field(table.predicate_locked > 0 ? "yes" : "")});
    }
  }
  std::vector<Table> tables;
  if (!server.rows.empty()) tables.push_back(std::move(server));
  if (!scans.rows.empty()) tables.push_back(std::move(scans));
  return tables;
}

Section watched_tables(const Observation& observed) {
  Section section{"Locks and counters"};
  Table locks{"tables", {{"table"}}};
  add_columns(locks, {"backends waiting, mean", "predicate-locked whole, % of polls"});
  const auto polls = static_cast<double>(std::max<std::int64_t>(observed.sampling.lock_polls, 1));
  for (const results::TableActivity& table : observed.tables) {
    locks.rows.push_back(
        {text_field(table.name), number_field(static_cast<double>(table.lock_waits) / polls),
         share_field(observed, static_cast<double>(table.predicate_locked) / polls)});
  }
  if (!locks.rows.empty()) section.add(std::move(locks));
  Table counters{"server counters", {}, {counter_row({}, observed.server)}, 0};
  add_columns(counters, counter_headers());
  section.add(std::move(counters));
  return section;
}

static Section waits_sheet(const Matrix& matrix) {
  Table table = labelled_table("", matrix.axes);
  add_wait_columns(table);
  for (const Cell* cell : matrix.cells) {
    for (const Wait& wait : cell->observed.waits) {
      table.rows.push_back(wait_row(label_fields(*cell, matrix.axes), cell->observed, wait));
    }
  }
  Section sheet{"Waits"};
  if (!table.rows.empty()) sheet.add(std::move(table));
  append(sheet, counter_tables(matrix));
  return sheet;
}

std::optional<Chart> wait_chart(const std::string& title, const Observation& observed,
                                const results::Timeline& timeline, TimeScale scale) {
  if (timeline.waits.size() < 2 || !observed.has_enough_samples()) return std::nullopt;
  Chart chart{Chart::Kind::stacked_areas, title, scale.title(), "backends"};
  Strings names;
  for (const Wait& wait : observed.waits) {
    if (names.size() < most_bands && wait.share >= 0.01) names.push_back(wait.name());
  }
  const std::size_t named = names.size();
  if (named < observed.waits.size()) names.emplace_back("others");
  for (std::size_t band = 0; band < names.size(); ++band) {
    const Wait& wait = observed.waits[band];
    const bool has_meaning = band < named && meaning_of(wait) != wait.event;
    chart.series.push_back(
        {has_meaning ? fmt::format("{} ({})", meaning_of(wait), wait.name()) : names[band]});
  }
  for (const results::WaitInterval& interval : timeline.waits) {
    scale.extend(chart, interval.start_ms + interval.length_ms);
    std::vector<std::int64_t> samples(named + 1);
    for (const auto& [name, count] : interval.samples) {
      const std::size_t band = position_in(names, name);
      samples[std::min(band, named)] += count;
    }
    const auto polls = static_cast<double>(std::max<std::int64_t>(interval.polls, 1));
    for (std::size_t band = 0; band < names.size(); ++band) {
      chart.series[band].points.emplace_back(Point{static_cast<double>(samples[band]) / polls});
    }
  }
  // One label says what all the lines are.
  for (const double time : timeline.checkpoints_ms)
    chart.marks.push_back({scale.x_of(time), chart.marks.empty() ? "checkpoint" : ""});
  return chart;
}

Table tidy_waits(const Observation& observed) {
  if (observed.waits.empty()) return {"", {{"type"}, {"event"}, {"samples"}, {"share"}}};
  TidyTable table;
  for (const Wait& wait : observed.waits) {
    table.start_row();
    table.text("type", wait.type);
    table.text("event", wait.event);
    table.count("samples", wait.samples);
    table.number("share", observed.has_enough_samples() ? std::optional(wait.share) : std::nullopt);
  }
  return table.finish();
}

const SectionKind waits_section{
    has_cells,
    /*summary=*/nullptr,
    [](Report& report) {
      if (report.format == Format::markdown || report.matrix.cells.size() <= few_lines)
        append(report.tables(), wait_tables(report.matrix));
    },
    [](Report& report) {
      Section& section = report.add_folded("Waits");
      append(section, wait_tables(report.matrix));
      append(section, counter_tables(report.matrix));
      append(section, lag_tables(report.matrix));
    },
    [](Report& report) { report.add(waits_sheet(report.matrix)); }};

}  // namespace pgconc::report
