#include "order_entry.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "pgconc/analysis/order_entry.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::OrderEntry;
using results::Part;
using results::Percentiles;

/// A terminal shows the mix of this many cells before it keeps to the end of the sweep.
constexpr std::size_t most_mixes = 9;

OrderEntry entry_of(const Cell& cell) {
  return cell.order_entry.value_or(OrderEntry());
}

std::optional<double> share_of(const Part& kind, const Cell& cell) {
  if (cell.summary.ended() == 0) return std::nullopt;
  return static_cast<double>(kind.ended()) / static_cast<double>(cell.summary.ended());
}

Field percent_field(std::optional<double> fraction) {
  if (!fraction) return number_field(std::nullopt);
  return {with_commas(100 * *fraction, 1), 100 * *fraction, 1};
}

Table mix_table(const Cells& cells, const Strings& all_axes) {
  const Strings axes = differing_axes(cells, all_axes);
  Table table = labelled_table("transactions of " + describe_shared(cells, all_axes), axes,
                               {{"transaction"},
                                {"count", true, true},
                                {"share %", true},
                                {"p50 ms", true, true},
                                {"p90 ms", true},
                                {"p99 ms", true},
                                {"retries", true}});
  ++table.label_columns;
  const auto has_failures = [](const Cell& cell) { return cell.summary.failed > 0; };
  if (any_cell(cells, has_failures)) table.columns.push_back({"failed", true});
  for (const Cell* cell : cells) {
    for (const Part& kind : cell->scripts) {
      std::vector<Field>& row = add_row(
          table, *cell, axes,
          {text_field(kind.name), count_field(kind.ended()), percent_field(share_of(kind, *cell))});
      const std::optional<Percentiles> latency = results::percentiles_of(kind.latency);
      for (const auto member : {&Percentiles::p50, &Percentiles::p90, &Percentiles::p99}) {
        row.push_back(number_field(figure_of(latency, member)));
      }
      row.push_back(count_field(kind.retries));
      row.push_back(count_field(kind.failed, kind.failed > 0 ? Tone::bad : Tone::plain));
      row.resize(table.columns.size());
    }
  }
  return table;
}

/// With the first reason that there is.
Field result_field(const Cell& cell) {
  const OrderEntry entry = entry_of(cell);
  if (cell.status == results::Status::failed) return text_field("FAIL: error", Tone::bad);
  if (!entry.sustained) {
    return text_field(cell.status == results::Status::ok ? "too brief to say" : "unfinished",
                      Tone::muted);
  }
  if (*entry.sustained) return text_field("pass", Tone::good);
  if (!cell.checks_pass()) return text_field("FAIL: a check", Tone::bad);
  for (const results::RequirementResult& mark : entry.limits) {
    if (mark.measured && !mark.ok) return text_field("FAIL: " + mark.requirement, Tone::bad);
  }
  return text_field("FAIL: efficiency", Tone::bad);
}

Table pace_table(const Cells& cells, const Strings& all_axes) {
  Strings axes = differing_axes(cells, all_axes);
  add_once(axes, std::string("scale"));
  Table table = labelled_table("with keying and think times", axes,
                               {{"terminals", true, true},
                                {"NOPM", true},
                                {"efficiency %", true},
                                {"slowest p90 ms", true, true},
                                {"limits"}});
  for (const Cell* cell : cells) {
    std::optional<double> slowest;
    for (const results::RequirementResult& mark : entry_of(*cell).limits) {
      slowest = std::max(slowest, mark.measured);
    }
    add_row(table, *cell, axes,
            {count_field(cell->clients), nopm_field(*cell), efficiency_field(*cell),
             number_field(slowest), result_field(*cell)});
  }
  return table;
}

bool is_largest_sustained(const Cell& cell, const results::Results& results) {
  return any_of(results.largest_sustained, [&](const auto& largest) {
    return analysis::cell_at(results, largest.cell) == &cell;
  });
}

Note sweep_note(const Cells& sweep, const Matrix& matrix) {
  Note note{"Largest size sustained:", "none", Tone::bad};
  std::string doubt;
  for (const Cell* cell : sweep) {
    if (is_largest_sustained(*cell, matrix.results)) {
      note.text = fmt::format(
          "{}, at {} NOPM and {}% efficiency", counted(entry_of(*cell).warehouses, "warehouse"),
          number_field(nopm_field(*cell).number).text, efficiency_field(*cell).text);
      note.tone = Tone::plain;
      doubt = cell == sweep.back() ? " No larger size was tried." : "";
    } else if (!entry_of(*cell).sustained) {
      doubt = " It may be larger: not every size has a verdict.";
    }
  }
  note.text += fmt::format(", for {}.{}", describe_shared(sweep, matrix.axes), doubt);
  return note;
}

void add_pace(Section& section, const Matrix& matrix) {
  const std::vector<Cells> sweeps = analysis::paced_sweeps(matrix.results);
  if (sweeps.empty()) return;
  Cells paced;
  for (const Cells& sweep : sweeps) paced.insert(paced.end(), sweep.begin(), sweep.end());
  section.add(pace_table(paced, matrix.axes));
  section.add(Note{
      "",
      fmt::format("Efficiency is NOPM against {} for each warehouse; by chance a brief run may be "
                  "above 100%. A size passes with at least {} NOPM for each warehouse, and nine in "
                  "ten of each transaction answered within 5 s (stock_level: 20 s).",
                  analysis::ideal_nopm, analysis::least_nopm),
      Tone::muted});
}

std::vector<Note> largest_sizes(const Matrix& matrix) {
  std::vector<Note> notes;
  for (const Cells& sweep : analysis::paced_sweeps(matrix.results)) {
    if (sweep.size() > 1) notes.push_back(sweep_note(sweep, matrix));
  }
  return notes;
}

void add_order_entry(Report& report, std::vector<Table> first) {
  Section& section = report.add("Order entry");
  append(section, std::move(first));
  add_pace(section, report.matrix);
  section.add(disclaimer());
}

/// They are empty for a cell of another task.
void add_order_columns(TidyTable& table, const results::Results& results, const Cell& cell) {
  const OrderEntry entry = entry_of(cell);
  table.estimate("nopm", entry.nopm);
  table.number("efficiency", entry.efficiency);
  table.text("sustained", !entry.sustained ? "" : *entry.sustained ? "pass" : "fail");
  table.text("largest_sustained", is_largest_sustained(cell, results) ? "yes" : "");
  for (const char* name : {"new_order", "payment", "order_status", "delivery", "stock_level"}) {
    auto* const kind =
        first_where(cell.scripts, [&](const Part& part) { return part.name == name; });
    const bool ran = has_orders(cell) && kind != nullptr;
    const auto latency = ran ? results::percentiles_of(kind->latency) : std::nullopt;
    const std::string prefix = std::string(name) + "_";
    table.number(prefix + "share", ran ? share_of(*kind, cell) : std::nullopt);
    table.count(prefix + "retries", ran ? std::optional(kind->retries) : std::nullopt);
    table.number(prefix + "latency_ms_p50", figure_of(latency, &Percentiles::p50));
    table.number(prefix + "latency_ms_p90", figure_of(latency, &Percentiles::p90));
    table.number(prefix + "latency_ms_p99", figure_of(latency, &Percentiles::p99));
  }
}

}  // namespace

bool has_orders(const Cell& cell) {
  return cell.order_entry.has_value();
}

bool is_paced(const Cell& cell) {
  return cell.order_entry && cell.order_entry->paced;
}

Field nopm_field(const Cell& cell) {
  return estimate_field(entry_of(cell).nopm);
}

Field efficiency_field(const Cell& cell) {
  return percent_field(entry_of(cell).efficiency);
}

Note disclaimer() {
  return {"",
          "NOPM is new orders per minute, with the 1% that roll back by design. This workload is "
          "derived from TPC-C. It does not meet the whole specification, and its results are not "
          "comparable to published TPC-C results.",
          Tone::muted};
}

std::vector<Table> mix_tables(const Matrix& matrix, Detail detail) {
  Cells cells = cells_where(matrix.cells, has_orders);
  if (cells.empty()) return {};
  if (detail == Detail::brief && cells.size() > most_mixes)
    cells = at_last_value(cells, matrix.sweep);
  return {mix_table(cells, matrix.axes)};
}

const SectionKind order_entry_section{
    [](const Matrix& matrix) { return any_cell(matrix.cells, has_orders); },
    [](Report& report) {
      const bool is_small = cells_where(report.matrix.cells, has_orders).size() <= few_lines;
      add_order_entry(report,
                      is_small ? mix_tables(report.matrix, Detail::brief) : std::vector<Table>());
    },
    [](Report& report) { add_order_entry(report, mix_tables(report.matrix, Detail::brief)); },
    [](Report& report) { add_order_entry(report, {}); },
    [](Report& report) { add_order_entry(report, mix_tables(report.matrix, Detail::full)); },
    nullptr,
    add_order_columns,
    [](TidyTable& table, const results::Run& run) {
      table.number("nopm", figure_of(run.new_orders, &results::NewOrders::nopm));
    },
    largest_sizes};

}  // namespace pgconc::report
