#include <fmt/core.h>

#include "../sections/changes/comparisons.hpp"
#include "../sections/sections.hpp"
#include "pgconc/analysis/findings.hpp"
#include "views.hpp"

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
  Section section{"Differences", differences_table("", comparison.differences)};
  if (section.blocks.empty())
    section.add(
        Note{"", "None in the machine, the server's settings, the length of runs or the SQL."});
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
  NoteList doubts;
  for (const analysis::SavedResults* file : {&report.after, &report.before}) {
    for (const Note& note : gap_notes(file->results, true))
      doubts.push_back({note.label, "in " + file->name + ", " + note.text, note.tone});
    if (const std::string busy = analysis::describe_busy_machine(file->results); !busy.empty())
      doubts.push_back({"Warning:", "in " + file->name + ", " + busy});
  }
  NoteList notes;
  const char* const nothing =
      "Nothing was compared: no cell ran under the same conditions in both files.";
  if (matches.empty()) notes.push_back({"", nothing, Tone::bad});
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

Strings axes_across_files(const analysis::Comparison& comparison) {
  Cells cells = pointers_to(comparison.after->cells);
  append(cells, comparison.only_before);
  return distinguishing_axes(cells);
}

Document comparison_view(const ComparisonReport& report, Format format, bool details) {
  const Matches& matches = report.comparison.matches;
  const Strings axes = distinguishing_axes(subjects_of(matches));
  const Strings names = naming_axes_of(matches, axes);
  const Sides sides{"old", "new"};
  Section lead{"Summary",
               gathered(conclusion_of(report, names), change_charts(matches, names, sides)),
               Section::Place::lead};
  Section changes{"Changes", change_blocks(matches, axes, sides, details)};
  if (details && !matches.empty()) changes.add(Note{"", count_verdicts(matches) + "."});
  Document document{"Comparison",
                    {{"Old", describe_file(report.before)}, {"New", describe_file(report.after)}},
                    {std::move(lead), std::move(changes),
                     differences_section(report, axes_across_files(report.comparison))}};
  if (format == Format::ods || format == Format::xlsx) {
    // The first sheet may be sent alone.
    append(document.header, workbook_header(Matrix(report.after.results)));
    const Strings others = mapped(report.comparison.differences, [](const auto& each) {
      return fmt::format("{}: was {}, now {}", each.what, one_line(each.before, 80),
                         one_line(each.after, 80));
    });
    if (!others.empty())
      document.sections[0].add(Note{"What else differs:", join(first_few(others, 6), "; ") + "."});
  }
  speak_of_requests(subjects_of(matches), document);
  return document;
}

}  // namespace pgconc::report
