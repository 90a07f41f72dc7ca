// What reports say of the order-entry task alone.

#include "pgconc/analysis/order_entry.hpp"

#include <fmt/core.h>

#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

results::OrderEntry entry_of(const Cell& cell) {
  return cell.order_entry.value_or(results::OrderEntry());
}

/// With the first reason that there is.
Field result_field(const Cell& cell) {
  const results::OrderEntry entry = entry_of(cell);
  if (cell.status == results::Status::failed) return text_field("FAIL: error", Tone::bad);
  const bool is_finished = cell.status == results::Status::ok;
  if (!entry.sustained)
    return text_field(is_finished ? "too brief to say" : "unfinished", Tone::muted);
  if (*entry.sustained) return text_field("pass", Tone::good);
  if (!cell.checks_pass()) return text_field("FAIL: a check", Tone::bad);
  for (const results::RequirementResult& mark : entry.limits) {
    if (mark.measured && !mark.ok) return text_field("FAIL: " + mark.requirement, Tone::bad);
  }
  return text_field("FAIL: efficiency", Tone::bad);
}

Blocks pace_blocks(const Matrix& matrix) {
  Cells cells;
  for (const Cells& sweep : analysis::paced_sweeps(matrix.results)) append(cells, sweep);
  if (cells.empty()) return {};
  Strings axes = differing_axes(cells, matrix.axes);
  add_once(axes, std::string("scale"));
  TableBuilder table("with keying and think times", axes);
  for (const Cell* cell : cells) {
    std::optional<double> slowest;
    for (const auto& mark : entry_of(*cell).limits) slowest = std::max(slowest, mark.measured);
    table.start_row(*cell);
    table.count("terminals", cell->clients).optional = true;
    table.number("NOPM", nopm_field(*cell));
    table.number("efficiency %", efficiency_field(*cell));
    table.number("slowest p90 ms", slowest).optional = true;
    table.text("limits", result_field(*cell));
  }
  const std::string rules = fmt::format(
      "Efficiency is NOPM against {} for each warehouse; by chance a brief run may be above 100%. "
      "A size passes with at least {} NOPM for each warehouse, and nine in ten of each transaction "
      "answered within 5 s (stock_level: 20 s).",
      analysis::ideal_nopm, analysis::least_nopm);
  return {table.finish(), Note{"", rules, Tone::muted}};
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

}  // namespace

bool is_largest_sustained(const Cell& cell, const results::Results& results) {
  return any_of(results.largest_sustained, [&](const auto& largest) {
    return analysis::cell_at(results, largest.cell) == &cell;
  });
}

NoteList largest_sizes(const Matrix& matrix) {
  NoteList notes;
  for (const Cells& sweep : analysis::paced_sweeps(matrix.results)) {
    if (sweep.size() > 1) notes.push_back(sweep_note(sweep, matrix));
  }
  return any_cell(matrix.cells, has_orders) ? notes : NoteList();
}

Note disclaimer() {
  return {"",
          "NOPM is new orders per minute, with the 1% that roll back by design. This workload is "
          "derived from TPC-C. It does not meet the whole specification, and its results are not "
          "comparable to published TPC-C results.",
          Tone::muted};
}

Blocks mix_table(const Matrix& matrix, bool is_abridged) {
  constexpr std::size_t most_mixes = 9;
  Cells cells = cells_where(matrix.cells, has_orders);
  if (is_abridged && cells.size() > most_mixes) cells = at_last_value(cells, matrix.sweep);
  if (cells.empty()) return {};
  const bool any_failed = any_cell(cells, [](auto& cell) { return cell.summary.failed > 0; });
  TableBuilder table("transactions of " + describe_shared(cells, matrix.axes),
                     differing_axes(cells, matrix.axes));
  for (const Cell* cell : cells) {
    for (const results::Part& kind : cell->scripts) {
      const auto latency = results::percentiles_of(kind.latency);
      const std::int64_t all = cell->summary.ended();
      table.start_row(*cell);
      table.label("transaction", kind.name);
      table.count("count", kind.ended()).optional = true;
      table.number("share %",
                   all > 0 ? percent_field(fraction(kind.ended(), all)) : number_field({}));
      table.number("p50 ms", figure_of(latency, &results::Percentiles::p50)).optional = true;
      table.number("p90 ms", figure_of(latency, &results::Percentiles::p90));
      table.number("p99 ms", figure_of(latency, &results::Percentiles::p99));
      table.count("retries", kind.retries);
      if (any_failed) table.number("failed", trouble_field(kind.failed));
    }
  }
  return table.blocks();
}

Section order_entry_section(const Matrix& matrix, Blocks mix) {
  if (!any_cell(matrix.cells, has_orders)) return {};
  return {"Order entry", gathered(std::move(mix), pace_blocks(matrix), NoteList{disclaimer()})};
}

}  // namespace pgconc::report
