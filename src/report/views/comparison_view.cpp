#include <fmt/core.h>

#include "../model/changes.hpp"
#include "../model/labels.hpp"
#include "../sections/sections.hpp"
#include "history_views.hpp"

namespace pgconc::report {
namespace {

using analysis::Gate;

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
    section.blocks.emplace_back(
        Note{"", "None in the machine, the server's settings, the length of runs or the SQL."});
  } else {
    section.blocks.emplace_back(differences_table("", comparison.differences));
  }
  const auto note_unmatched = [&](const Cells& cells, const char* side) {
    if (cells.empty()) return;
    section.blocks.emplace_back(
        Note{"", fmt::format("{} only in the {} file: {}", count_cells(cells), side,
                             list_cells(cells, axes))});
  };
  note_unmatched(comparison.only_before, "old");
  note_unmatched(comparison.only_after, "new");
  return section;
}

std::vector<Note> gate_notes(const Gate& gate, const Strings& axes) {
  const std::string threshold = fmt::format("{:g}%", 100 * gate.threshold);
  std::vector<Note> notes;
  const auto note = [&](const char* label, const Cells& cells, const std::string& what, Tone tone) {
    if (cells.empty()) return;
    notes.push_back(
        {label, fmt::format("{} {}: {}", count_cells(cells), what, list_cells(cells, axes)), tone});
  };
  note("Warning:", gate.noisy,
       fmt::format("could hide a regression of {} in noise, and would need more or longer runs",
                   threshold),
       Tone::plain);
  note("UNDECIDED:", gate.unjudged, "could not be judged", Tone::bad);
  note("FAILED:", gate.broken, "broke", Tone::bad);
  note("FAILED:", gate.regressed, fmt::format("slowed by {} or more", threshold), Tone::bad);
  if (gate.outcome == Gate::Outcome::passed) {
    notes.push_back({"PASSED:",
                     fmt::format("no clear slowdown of {} or more in {}.", threshold,
                                 counted(static_cast<std::int64_t>(gate.judged), "cell")),
                     Tone::good});
  } else if (notes.empty()) {
    notes.push_back({"UNDECIDED:", "no cell could be judged.", Tone::bad});
  }
  return notes;
}

}  // namespace

Document comparison_view(const ComparisonReport& report) {
  const analysis::Comparison& comparison = report.comparison;
  Cells matched;
  for (const analysis::Match& match : comparison.matches) matched.push_back(match.subject);
  ChangeTables tables(distinguishing_axes(matched), "old", "new");
  for (const analysis::Match& match : comparison.matches) {
    tables.add(match.reference, *match.subject, match.change);
  }
  Document document{"Comparison",
                    {{"Old", describe_file(report.before)}, {"New", describe_file(report.after)}}};
  Section outcome{"Outcome"};
  if (matched.empty()) {
    outcome.blocks.emplace_back(
        Note{"", "Nothing was compared: no cell ran under the same conditions in both files.",
             Tone::bad});
  } else {
    document.sections.push_back({"Throughput", tables.blocks()});
    outcome.blocks.emplace_back(Note{"", tables.count_verdicts() + "."});
  }
  const Strings axes = axes_across_files(comparison);
  if (report.gate) append(outcome, gate_notes(*report.gate, axes));
  document.sections.push_back(differences_section(report, axes));
  document.sections.push_back(std::move(outcome));
  return document;
}

}  // namespace pgconc::report
