// What the server was seen to do, in tables and charts.

#include <fmt/core.h>

#include "../model/wait_meanings.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Observation;
using results::Wait;

/// More bands than this cannot be told apart.
constexpr std::size_t most_bands = 7;

Field share_field(const Observation& observed, double share) {
  return observed.has_enough_samples() ? percent_field(share) : text_field("too few", Tone::muted);
}

void add_wait(TableBuilder& table, const Observation& observed, const Wait& wait) {
  table.label("type", wait.type);
  table.label("event", wait.event);
  table.count("samples", wait.samples);
  table.number("share %", share_field(observed, wait.share));
  table.text("waiting for", meaning_of(wait) == wait.event ? "" : meaning_of(wait));
}

void add_counters(TableBuilder& table, const results::ServerCounters& server) {
  table.count("WAL bytes", server.wal_bytes);
  table.count("WAL flushes", server.wal_flushes);
  table.count("checkpoints", server.checkpoints);
  table.count("deadlocks", server.deadlocks);
}

}  // namespace

Blocks waits_table(std::string title, const Observation& observed) {
  const auto is_small = [](const Wait& wait) { return wait.share < 0.01; };
  const results::Waits small = filtered(observed.waits, is_small);
  results::Waits waits = filtered(observed.waits, std::not_fn(is_small));
  if (const std::int64_t samples = sum_of(small, &Wait::samples); samples > 0)
    waits.push_back({"others", "each below 1%", samples, sum_of(small, &Wait::share)});
  TableBuilder table(std::move(title));
  for (const Wait& wait : waits) {
    table.start_row();
    add_wait(table, observed, wait);
  }
  return table.blocks();
}

Blocks wait_tables(const Matrix& matrix) {
  Blocks tables;
  for (const Cell* cell : matrix.cells) {
    if (cell->observed.has_enough_samples())
      append(tables,
             waits_table("waits of " + describe_shared({cell}, matrix.axes), cell->observed));
  }
  return tables;
}

Blocks all_waits_table(const Matrix& matrix) {
  TableBuilder table("", matrix.axes);
  for (const Cell* cell : matrix.cells) {
    for (const Wait& wait : cell->observed.waits) {
      table.start_row(*cell);
      add_wait(table, cell->observed, wait);
    }
  }
  return table.blocks();
}

Blocks counter_tables(const Matrix& matrix) {
  TableBuilder server("server counters, over all runs", matrix.axes);
  TableBuilder scans("tables, over all runs", matrix.axes);
  for (const Cell* cell : matrix.cells) {
    const Observation& observed = cell->observed;
    if (observed.server.wal_bytes || observed.server.checkpoints) {
      server.start_row(*cell);
      add_counters(server, observed.server);
    }
    const bool looked = observed.sampling.lock_polls > 0;
    for (const results::TableActivity& table : observed.tables) {
      scans.start_row(*cell);
      scans.label("table", table.name);
      scans.count("sequential scans", table.seq_scans);
      scans.count("index scans", table.index_scans);
      scans.count("rows written", table.rows_written);
      scans.count("lock waits seen", looked ? std::optional(table.lock_waits) : std::nullopt);
      scans.text("predicate-locked whole", table.predicate_locked > 0 ? "yes" : "");
    }
  }
  return gathered(server.blocks(), scans.blocks());
}

Blocks watched_counter_tables(const Observation& observed) {
  TableBuilder locks("tables");
  const std::int64_t polls = std::max<std::int64_t>(observed.sampling.lock_polls, 1);
  for (const results::TableActivity& table : observed.tables) {
    locks.start_row();
    locks.label("table", table.name);
    locks.number("backends waiting, mean", fraction(table.lock_waits, polls));
    locks.number("predicate-locked whole, % of polls",
                 share_field(observed, fraction(table.predicate_locked, polls)));
  }
  TableBuilder server("server counters");
  server.start_row();
  add_counters(server, observed.server);
  return gathered(locks.blocks(), server.blocks());
}

std::vector<Chart> wait_chart(const std::string& title, const Observation& observed,
                              const results::Timeline& timeline, TimeScale scale) {
  if (timeline.waits.size() < 2 || !observed.has_enough_samples()) return {};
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
      samples[std::min(position_in(names, name), named)] += count;
    }
    const auto polls = static_cast<double>(std::max<std::int64_t>(interval.polls, 1));
    for (std::size_t band = 0; band < names.size(); ++band) {
      chart.series[band].points.emplace_back(Point{static_cast<double>(samples[band]) / polls});
    }
  }
  // One label says what all the lines are.
  for (const double time : timeline.checkpoints_ms)
    chart.marks.push_back({scale.x_of(time), chart.marks.empty() ? "checkpoint" : ""});
  return {chart};
}

}  // namespace pgconc::report
