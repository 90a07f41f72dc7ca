#include "notes.hpp"

#include <fmt/core.h>

#include "pgconc/report/report.hpp"

namespace pgconc::report {

std::vector<Note> gap_notes(const results::Results& results, bool is_brief) {
  struct Shared {
    const results::Gap* first;
    Cells cells;
  };
  std::vector<Shared> all;
  for (const results::Cell& cell : results.cells) {
    for (const results::Gap& gap : cell.untested) {
      auto* const same = first_where(all, [&](const Shared& known) {
        return known.first->kind == gap.kind && known.first->script == gap.script;
      });
      add_once((same == nullptr ? all.emplace_back(Shared{&gap}) : *same).cells, &cell);
    }
  }
  constexpr std::size_t most_in_brief = 4;
  std::vector<Note> notes;
  for (const auto& [gap, cells] : all) {
    if (is_brief && notes.size() == most_in_brief) {
      notes.push_back(
          {"", fmt::format("And {} more, which --details lists.", all.size() - most_in_brief),
           Tone::bad});
      break;
    }
    const std::string where =
        results.cells.size() == 1 ? ""
        : cells.size() == 1
            ? fmt::format(" That was in {}.", describe_cell(results, *cells[0]))
            : fmt::format(" That was in {} of {} cells.", cells.size(), results.cells.size());
    notes.push_back({label_of(*gap), gap->reason + "." + where, Tone::bad});
  }
  return notes;
}

}  // namespace pgconc::report
