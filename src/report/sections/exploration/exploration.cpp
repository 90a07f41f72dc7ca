#include <fmt/core.h>

#include "../../model/value_formats.hpp"
#include "../sections.hpp"
#include "answer.hpp"
#include "findings.hpp"
#include "one_screen.hpp"
#include "pgconc/base/list.hpp"

namespace pgconc::report {
namespace {

using results::Choice;
using results::CounterExample;
using results::Exploration;
using results::ExploredLevel;

Strings names_in(const std::vector<CounterExample>& examples) {
  Strings names;
  for (const CounterExample& example : examples) add_once(names, name_of(example));
  return names;
}

std::string options_of(const Choice& choice) {
  std::string text = "--isolation " + choice.isolation;
  for (const auto& [script, level] : choice.levels)
    text += " --level " + shell_quoted(script + "=" + level);
  return text;
}

Note choice_note(const Choice& choice) {
  Strings scripts;
  for (const results::Fix& fix : choice.fixes) scripts.push_back(fix.script);
  Strings risks;
  if (choice.deadlock) risks.emplace_back("deadlock");
  if (choice.error) risks.emplace_back("fail");
  return {"*",
          fmt::format("{}: {}{}. No anomaly in {} of up to {}.{}", choice.name, options_of(choice),
                      scripts.empty() ? "" : ", with this change to " + in_a_list(scripts),
                      counted(choice.schedules, "schedule"),
                      counted(choice.transactions, "transaction"),
                      risks.empty() ? "" : " It can " + join(risks, " or ") + ".")};
}

/// All that there is to say of one exploration.
class WholeExploration {
 public:
  WholeExploration(Report& report, const Exploration& exploration)
      : report_(report),
        exploration_(exploration),
        is_text_(report.format == Format::table || report.format == Format::markdown),
        is_alone_(report.results.explorations().size() == 1) {}

  void add() {
    add_answer();
    const SortedFindings findings(exploration_);
    add_findings(findings.listed, "Findings", false);
    add_findings(findings.stale_reads, "Stale reads", true);
    add_findings(findings.accepted, "Accepted findings", true);
    add_choices();
    Section& notes = report_.add(titled("Notes"));
    if (placeholder_) notes.blocks.emplace_back(*placeholder_);
    for (const std::string& text : caveats_of(exploration_))
      notes.blocks.emplace_back(Note{"Note:", text, Tone::muted});
    if (!exploration_.command.empty()) report_.add({titled("Price"), {price_note(exploration_)}});
  }

 private:
  std::string titled(const std::string& title, bool also_in_text = false) const {
    if (is_text_) return also_in_text ? title : "";
    return is_alone_ ? title : exploration_.task + " " + to_lower(title);
  }

  void add_answer() {
    Section& answer =
        report_.add({is_alone_ ? titled("Answer") : exploration_.task,
                     {Note{"", headline_of(exploration_), Tone::plain, "", Note::Style::conclusion},
                      Note{"", lowest_level_of(exploration_)}},
                     is_alone_ ? Section::Place::lead : Section::Place::ordinary});
    if (&exploration_ == report_.results.exploration.get()) {
      append(answer, status_notes(report_.results));
      for (const std::string& note : report_.results.notes)
        answer.blocks.emplace_back(Note{"Note:", note});
    }
    answer.blocks.emplace_back(levels_table(exploration_));
    for (const GapGroup& group : gap_groups(exploration_)) {
      answer.blocks.emplace_back(
          Note{group.label(), fmt::format("{}: {}.", join(group.scripts, ", "), group.reason)});
    }
    if (!exploration_.accepted_not_found.empty()) {
      answer.blocks.emplace_back(Note{"", fmt::format("In the file of --accept, but not found: {}.",
                                                      in_a_list(exploration_.accepted_not_found))});
    }
    if (exploration_.lowest && exploration_.untested.empty() && exploration_.lowest->size() > 1 &&
        exploration_.requests == 0) {
      Table table{"", {{"script"}, {"lowest level"}}};
      for (const auto& [script, level] : *exploration_.lowest)
        table.rows.push_back({text_field(script), text_field(plan::isolation_words(level))});
      answer.blocks.emplace_back(std::move(table));
    }
  }

  void add_findings(const SortedFindings::List& findings, const std::string& title,
                    bool has_title_in_text) {
    if (findings.empty()) return;
    report_.add(titled(title, has_title_in_text));
    for (const results::RaceFinding* finding : findings) {
      // In text, a section starts a paragraph. In a workbook it would start a sheet.
      if (is_text_ && finding != findings.front()) report_.add("");
      std::vector<Block> blocks =
          finding_blocks(exploration_, *finding, fmt::format("{}.", ++findings_shown_),
                         report_.format == Format::table ? StepLayout::narrow : StepLayout::whole);
      if (!placeholder_) placeholder_ = placeholder_note(blocks);
      append(report_.document.sections.back(), std::move(blocks));
    }
  }

  void add_choices() {
    if (exploration_.choices.empty()) return;
    const bool has_gaps = !exploration_.untested.empty();
    const char* const title =
        has_gaps ? "Choices that remove the anomalies found so far" : "Choices that passed";
    Section& choices = report_.add(is_text_ ? title : titled("Choices"));
    if (has_gaps) choices.blocks.emplace_back(Note{"", "They say nothing of what was not tested."});
    for (const Choice& choice : exploration_.choices) {
      choices.blocks.emplace_back(choice_note(choice));
      if (!choice.fixes.empty()) choices.blocks.emplace_back(Listing{"", diff_of(choice.fixes)});
    }
  }

  Report& report_;
  const Exploration& exploration_;
  bool is_text_;
  bool is_alone_;
  int findings_shown_ = 0;
  std::optional<Note> placeholder_;
};

void add_explorations(Report& report) {
  const bool is_text = report.format == Format::table || report.format == Format::markdown;
  if (report.format == Format::table && report.is_summary) {
    report.document = one_screen(report.results);
    return;
  }
  report.introduce(is_text ? "" : "pgconc explore", search_header(report.results));
  for (const Exploration* exploration : report.results.explorations())
    WholeExploration(report, *exploration).add();
}

Table tidy_levels(const results::Results& results) {
  TidyTable table;
  for (const Exploration* exploration : results.explorations()) {
    for (const ExploredLevel& level : exploration->levels) {
      table.start_row();
      table.text("task", exploration->task);
      table.text("isolation", level.isolation);
      table.text("verdict", level.verdict());
      table.text("anomalies", join(names_in(level.counter_examples), "; "));
      table.number("deadlocks", static_cast<double>(level.deadlocks.size()));
      table.number("errors", static_cast<double>(level.errors.size()));
      table.number("schedules", static_cast<double>(level.schedules));
      table.number("transactions", static_cast<double>(level.transactions));
      Strings scripts;
      for (const auto& [script, lowest] : exploration->lowest.value_or(plan::ScriptLevels())) {
        if (lowest == level.isolation) scripts.push_back(script);
      }
      table.text("lowest_for", join(scripts, "; "));
      Strings untested;
      for (const results::Untested& gap : exploration->untested) untested.push_back(gap.script);
      table.text("untested", join(untested, "; "));
    }
  }
  return table.finish();
}

}  // namespace

const SectionKind exploration_section{
    [](const Matrix& matrix) { return matrix.results.exploration != nullptr; },
    add_explorations,
    add_explorations,
    add_explorations,
    add_explorations,
    [](Report& report) {
      report.add({"", {tidy_levels(report.results)}});
    }};

}  // namespace pgconc::report
