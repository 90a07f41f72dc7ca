// Who blocks whom.

#include <fmt/core.h>

#include "sections.hpp"

namespace pgconc::report {

using results::Blocking;

static std::string with_amount(const Blocking& entry) {
  if (entry.is_deadlock())
    return fmt::format("{}: {}.", counted(entry.count, "deadlock"), entry.sentence());
  return fmt::format("{}, {:.0f}% of the time.", entry.sentence(), 100 * entry.share);
}

/// Only for a user's own scripts, in a few cells. Findings tell of deadlocks, outsiders and table
/// locks.
NoteList largest_wait_note(const Matrix& matrix) {
  constexpr std::size_t most_cells = 6;
  if (matrix.cells.size() > most_cells) return {};
  const Strings axes = differing_axes(matrix.cells, matrix.axes);
  NoteList notes;
  double largest = 0.1;
  for (const Cell* cell : matrix.cells) {
    const results::TaskRecord* const task = matrix.results.task_of(*cell);
    if (task == nullptr || contains(task->arguments, "--task") ||
        cell->observed.sampling.lock_samples < 20)
      continue;
    for (const Blocking& wait : cell->observed.blocking) {
      if (wait.holder.role != "load" || wait.lock == "table" || wait.share < largest) continue;
      largest = wait.share;
      notes = {{"Locks:", said_of(*cell, axes, with_amount(wait))}};
    }
  }
  return notes;
}

Blocks blocking_table(const Matrix& matrix) {
  TableBuilder table("", matrix.axes);
  for (const Cell* cell : matrix.cells) {
    for (const Blocking& entry : cell->observed.blocking) {
      table.start_row(*cell);
      table.text("kind", entry.kind);
      table.text("waiter", entry.waiter.name());
      table.text("holder", entry.holder.name());
      table.text("between them", join(mapped(entry.via, &results::Party::name), ", "));
      table.text("lock", entry.lock);
      table.text("table", entry.table);
      table.count("count", entry.count);
      table.number("share %", entry.is_deadlock() ? Field() : number_field(100 * entry.share));
    }
  }
  return table.blocks();
}

NoteList blocking_notes(const Matrix& matrix) {
  NoteList notes;
  for (const Cell* cell : matrix.cells) {
    for (const Note& note : blocking_notes(cell->observed, matrix.cells.size() > 12 ? 1 : 5))
      notes.push_back({note.label, said_of(*cell, matrix.axes, note.text)});
  }
  return notes;
}

NoteList blocking_notes(const results::Observation& observed, std::size_t most) {
  NoteList notes;
  std::size_t waits = 0;
  for (const Blocking& entry : observed.blocking) {
    const bool is_told =
        entry.is_deadlock() ? notes.size() < most : entry.share >= 0.01 && waits++ < most;
    if (is_told) notes.push_back({"*", with_amount(entry)});
  }
  return notes;
}

}  // namespace pgconc::report
