#include "blocking.hpp"

#include <fmt/core.h>

#include "../../model/labels.hpp"
#include "../sections.hpp"

namespace pgconc::report {
namespace {

using results::Blocking;
using results::Cell;

constexpr std::size_t most_in_details = 5;
/// A summary names who blocks whom only for a user's own scripts, in so few cells.
constexpr std::size_t most_cells_in_summary = 6;

std::string with_amount(const Blocking& entry) {
  if (entry.is_deadlock())
    return fmt::format("{}: {}.", counted(entry.count, "deadlock"), entry.sentence());
  return fmt::format("{}, {:.0f}% of the time.", entry.sentence(), 100 * entry.share);
}

/// Findings tell of deadlocks, outsiders and table locks.
void add_largest_wait(Report& report) {
  const Cell* speaker = nullptr;
  const Blocking* largest = nullptr;
  for (const Cell* cell : report.matrix.cells) {
    const results::TaskRecord* const task = report.results.task_of(*cell);
    if (task == nullptr || contains(task->arguments, "--task") ||
        cell->observed.sampling.lock_samples < 20)
      continue;
    for (const Blocking& wait : cell->observed.blocking) {
      if (wait.holder.role != "load" || wait.lock == "table" ||
          wait.share < (largest != nullptr ? largest->share : 0.1))
        continue;
      speaker = cell;
      largest = &wait;
    }
  }
  if (largest == nullptr || report.matrix.cells.size() > most_cells_in_summary) return;
  const std::string subject =
      describe_shared({speaker}, differing_axes(report.matrix.cells, report.matrix.axes));
  report.tables().add(
      Note{"Locks:", (subject.empty() ? "" : subject + ": ") + with_amount(*largest)});
}

Table blocking_table(const Matrix& matrix) {
  Table table = labelled_table("", matrix.axes,
                               {{"kind"},
                                {"waiter"},
                                {"holder"},
                                {"between them"},
                                {"lock"},
                                {"table"},
                                {"count", true},
                                {"share %", true}});
  for (const Cell* cell : matrix.cells) {
    for (const Blocking& entry : cell->observed.blocking) {
      Strings between;
      for (const results::Party& party : entry.via) between.push_back(party.name());
      add_row(table, *cell, matrix.axes,
              {text_field(entry.kind), text_field(entry.waiter.name()),
               text_field(entry.holder.name()), text_field(join(between, ", ")),
               text_field(entry.lock), text_field(entry.table), count_field(entry.count),
               entry.is_deadlock() ? Field() : number_field(100 * entry.share)});
    }
  }
  return table;
}

void add_sentences(Section& section, const Matrix& matrix) {
  for (const Cell* cell : matrix.cells) {
    for (Note& note :
         blocking_notes(cell->observed, matrix.cells.size() > 12 ? 1 : most_in_details)) {
      note.text.insert(0, describe_shared({cell}, matrix.axes) + ": ");
      section.add(std::move(note));
    }
  }
}

}  // namespace

std::vector<Note> blocking_notes(const results::Observation& observed, std::size_t most) {
  std::vector<Note> notes;
  std::size_t waits = 0;
  for (const Blocking& entry : observed.blocking) {
    const bool is_told =
        entry.is_deadlock() ? notes.size() < most : entry.share >= 0.01 && waits++ < most;
    if (is_told) notes.push_back({"*", with_amount(entry)});
  }
  return notes;
}

const SectionKind blocking_section{
    [](const Matrix& matrix) {
      return any_of(matrix.cells,
                    [](const Cell* cell) { return !cell->observed.blocking.empty(); });
    },
    add_largest_wait,
    [](Report& report) { add_sentences(report.add("Who blocks whom"), report.matrix); },
    [](Report& report) { add_sentences(report.add_folded("Who blocks whom"), report.matrix); },
    [](Report& report) {
      report.add({"Blocking", {blocking_table(report.matrix)}});
    }};

}  // namespace pgconc::report
