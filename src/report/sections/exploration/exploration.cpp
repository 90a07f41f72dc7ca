// All that there is to say of each exploration.

#include <fmt/core.h>

#include "answer.hpp"
#include "pgconc/base/list.hpp"

namespace pgconc::report {
namespace {

using results::Exploration;

Note choice_note(const results::Choice& choice) {
  std::string options = "--isolation " + choice.isolation;
  for (const auto& [script, level] : choice.levels)
    options += " --level " + shell_quoted(script + "=" + level);
  if (!choice.fixes.empty())
    options += ", with this change to " + in_a_list(mapped(choice.fixes, &results::Fix::script));
  const std::string risks =
      join_given({choice.deadlock ? "deadlock" : "", choice.error ? "fail" : ""}, " or ");
  return {"*", fmt::format("{}: {}. No anomaly in {} of up to {}.{}", choice.name, options,
                           counted(choice.schedules, "schedule"),
                           counted(choice.transactions, "transaction"),
                           risks.empty() ? "" : " It can " + risks + ".")};
}

Blocks answer_blocks(const results::Results& results, const Exploration& exploration) {
  Blocks blocks = {Note{"", headline_of(exploration), Tone::plain, "", Note::Style::conclusion},
                   Note{"", lowest_level_of(exploration)}};
  if (&exploration == results.exploration.get())
    append(blocks, gathered(status_notes(results), general_notes(results)));
  blocks.emplace_back(levels_table(exploration));
  for (const bool accepted : {false, true})
    append(blocks, mapped(gap_groups(exploration, accepted), gap_note));
  if (const Strings& unmatched = exploration.accepted_not_found; !unmatched.empty())
    blocks.emplace_back(
        Note{"", "In the file of --accept, but not found: " + in_a_list(unmatched) + "."});
  if (exploration.lowest && exploration.untested.empty() && exploration.lowest->size() > 1 &&
      exploration.requests == 0) {
    Table table{"", {{"script"}, {"lowest level"}}};
    for (const auto& [script, level] : *exploration.lowest)
      table.rows.push_back({text_field(script), text_field(plan::isolation_words(level))});
    blocks.emplace_back(std::move(table));
  }
  return blocks;
}

std::vector<Section> exploration_sections(const results::Results& results,
                                          const Exploration& exploration, Format format) {
  const bool is_text = format == Format::table || format == Format::markdown;
  const bool is_alone = results.explorations().size() == 1;
  const auto titled = [&](const std::string& title, const std::string& in_text = "") {
    return is_text ? in_text : is_alone ? title : exploration.task + " " + to_lower(title);
  };
  std::vector<Section> sections = {{is_alone ? titled("Answer") : exploration.task,
                                    answer_blocks(results, exploration),
                                    is_alone ? Section::Place::lead : Section::Place::ordinary}};
  int number = 0;
  std::optional<Note> placeholder;
  const auto add_findings = [&](const SortedFindings::List& findings, const std::string& title) {
    for (const results::RaceFinding* finding : findings) {
      // In text, a section starts a paragraph. In a workbook it would start a sheet.
      if (finding == findings.front() || is_text)
        sections.push_back({finding == findings.front() ? title : ""});
      Blocks blocks =
          finding_blocks(exploration, *finding, fmt::format("{}.", ++number),
                         format == Format::table ? StepLayout::narrow : StepLayout::whole);
      if (!placeholder) placeholder = placeholder_note(blocks);
      append(sections.back().blocks, std::move(blocks));
    }
  };
  const SortedFindings findings(exploration);
  add_findings(findings.listed, titled("Findings"));
  add_findings(findings.stale_reads, titled("Stale reads", "Stale reads"));
  add_findings(findings.accepted, titled("Accepted findings", "Accepted findings"));

  const bool has_gaps = !exploration.untested.empty();
  Section choices{titled("Choices", has_gaps ? "Choices that remove the anomalies found so far"
                                             : "Choices that passed")};
  if (has_gaps && !exploration.choices.empty())
    choices.add(Note{"", "They say nothing of what was not tested."});
  for (const results::Choice& choice : exploration.choices)
    append(choices.blocks, gathered(NoteList{choice_note(choice)}, diff_of(choice.fixes)));
  Section notes{titled("Notes")};
  if (placeholder) notes.add(*placeholder);
  for (const std::string& text : caveats_of(exploration))
    notes.add(Note{"Note:", text, Tone::muted});
  sections.insert(sections.end(), {choices, notes});
  if (!exploration.command.empty())
    sections.push_back({titled("Price"), {price_note(exploration)}});
  return sections;
}

}  // namespace

Document exploration_document(const results::Results& results, Format format) {
  const bool is_text = format == Format::table || format == Format::markdown;
  Document document{is_text ? "" : "pgconc explore", search_header(results)};
  for (const Exploration* exploration : results.explorations())
    append(document.sections, exploration_sections(results, *exploration, format));
  return document;
}

}  // namespace pgconc::report
