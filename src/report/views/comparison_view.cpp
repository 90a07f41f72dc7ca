#include <fmt/core.h>

#include <utility>

#include "../model/labels.hpp"
#include "../sections/changes/change_tables.hpp"
#include "../sections/changes/contrast.hpp"
#include "../sections/notes/notes.hpp"
#include "../sections/routes.hpp"
#include "../sections/sections.hpp"
#include "history_views.hpp"
#include "pgconc/analysis/findings.hpp"

namespace pgconc::report {
namespace {

std::string describe_file(const analysis::SavedResults& file) {
  Strings parts = {file.name};
  if (!file.results.environment.started.empty()) parts.push_back(date_text(file.results) + " UTC");
  if (!file.results.complete) parts.emplace_back("INCOMPLETE");
  return join(parts, ", ");
}

Section differences_section(const ComparisonReport& report, const Strings& axes) {
  const analysis::Comparison& comparison = report.comparison;
  Section section{"Differences"};
  if (comparison.differences.empty()) {
    section.add(
        Note{"", "None in the machine, the server's settings, the length of runs or the SQL."});
  } else {
    section.add(differences_table("", comparison.differences));
  }
  const auto note_unmatched = [&](const Cells& cells, const char* side) {
    if (cells.empty()) return;
    section.add(Note{"", fmt::format("{} only in the {} file: {}", count_cells(cells), side,
                                     list_cells(cells, axes))});
  };
  note_unmatched(comparison.only_before, "old");
  note_unmatched(comparison.only_after, "new");
  return section;
}

std::vector<Note> conclusion_of(const ComparisonReport& report, const Strings& axes) {
  const Matches& matches = report.comparison.matches;
  std::vector<Note> notes;
  for (const analysis::SavedResults* file : {&report.after, &report.before}) {
    for (Note& note : gap_notes(file->results, true)) {
      note.text.insert(0, "in " + file->name + ", ");
      notes.push_back(std::move(note));
    }
    if (const std::string busy = analysis::describe_busy_machine(file->results); !busy.empty())
      notes.push_back({"Warning:", fmt::format("in {}, {}", file->name, busy)});
  }
  const std::vector<Note> doubts = std::exchange(notes, {});
  if (matches.empty()) {
    notes.push_back({"",
                     "Nothing was compared: no cell ran under the same conditions in both files.",
                     Tone::bad});
  }
  const bool any_slower = any_of(matches, [](const auto& match) { return cost_of(match) > 1; });
  const std::string contrast = describe_contrast(matches, {"The new file", "the old one", axes});
  notes.push_back({"", contrast, any_slower && !report.gate ? Tone::bad : Tone::plain});
  const bool any_broken = any_of(
      matches, [](const auto& match) { return match.change.verdict == results::Verdict::broken; });
  if (!matches.empty() && (any_broken || contrast.empty()))
    notes.push_back({"", count_verdicts(matches) + ".", Tone::bad});
  notes = comparison_conclusion(notes, matches, report.gate,
                                report.gate ? axes_across_files(report.comparison) : axes);
  const auto after_gate =
      std::find_if(notes.begin(), notes.end(), [](const Note& note) { return note.label.empty(); });
  notes.insert(after_gate, doubts.begin(), doubts.end());
  return as_conclusion(notes);
}

}  // namespace

Document comparison_view(const ComparisonReport& report, bool details) {
  const Matches& matches = report.comparison.matches;
  const Strings axes = distinguishing_axes(subjects_of(matches));
  const Strings names = naming_axes_of(matches, axes);
  const Sides sides{"old", "new"};
  Section lead{"Summary", {}, Section::Place::lead};
  append(lead, conclusion_of(report, names));
  append(lead, change_charts(matches, names, sides));
  Section changes{"Changes", change_blocks(matches, axes, sides, details)};
  if (details && !matches.empty()) changes.add(Note{"", count_verdicts(matches) + "."});
  Document document{"Comparison",
                    {{"Old", describe_file(report.before)}, {"New", describe_file(report.after)}},
                    {std::move(lead), std::move(changes),
                     differences_section(report, axes_across_files(report.comparison))}};
  speak_of_requests(subjects_of(matches), document);
  return document;
}

}  // namespace pgconc::report
