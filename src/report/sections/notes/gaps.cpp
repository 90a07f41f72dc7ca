#include <fmt/core.h>

#include "../sections.hpp"

namespace pgconc::report {

NoteList gap_notes(const results::Results& results, bool is_brief) {
  using Found = std::pair<results::Gap, const Cell*>;
  std::vector<Found> all;
  for (const Cell& cell : results.cells) {
    for (const results::Gap& gap : cell.untested) all.emplace_back(gap, &cell);
  }
  const auto subject = [](const Found& each) {
    return std::pair(each.first.kind, each.first.script);
  };
  NoteList notes = mapped(grouped_by(all, subject), [&](const std::vector<Found>& alike) {
    const auto& [gap, cell] = alike.front();
    const std::size_t count = without_repeats(mapped(alike, &Found::second)).size();
    const std::string where = count == 1
                                  ? describe_cell(results, *cell)
                                  : fmt::format("{} of {} cells", count, results.cells.size());
    return Note{label_of(gap),
                gap.reason + (results.cells.size() == 1 ? "." : ". That was in " + where + "."),
                Tone::bad};
  });
  constexpr std::size_t most_in_brief = 4;
  if (const std::size_t count = notes.size(); is_brief && count > most_in_brief) {
    notes.resize(most_in_brief);
    notes.push_back(
        {"", fmt::format("And {} more, which --details lists.", count - most_in_brief), Tone::bad});
  }
  return notes;
}

}  // namespace pgconc::report
