#include <fmt/core.h>

#include <set>

#include "../../model/labels.hpp"
#include "../header.hpp"
#include "../sections.hpp"
#include "examples.hpp"
#include "pgconc/analysis/requirements.hpp"

namespace pgconc::report {
namespace {

using plan::isolation_words;
using results::Choice;
using results::CounterExample;
using results::Exploration;
using results::ExploredLevel;

constexpr std::size_t most_examples_in_summary = 3;
constexpr std::size_t most_gaps_in_summary = 8;
constexpr std::size_t narrowest_terminal = 80;

Strings names_in(const std::vector<CounterExample>& examples) {
  Strings names;
  for (const CounterExample& example : examples) add_once(names, name_of(example));
  return names;
}

std::string with_article(const std::string& name) {
  return (contains(std::string_view("aeiou"), name.empty() ? ' ' : name[0]) ? "an " : "a ") + name;
}

/// "read committed", or "repeatable read for audit, and read committed for the rest".
std::string levels_text(const std::map<std::string, std::string>& by_script) {
  Strings parts;
  for (auto level = plan::isolation_levels().rbegin(); level != plan::isolation_levels().rend();
       ++level) {
    Strings scripts;
    for (const auto& [script, own] : by_script) {
      if (own == *level) scripts.push_back(script);
    }
    if (scripts.size() == by_script.size()) return isolation_words(*level);
    if (scripts.empty()) continue;
    parts.push_back(fmt::format("{} for {}", isolation_words(*level),
                                scripts.size() > 3
                                    ? counted(static_cast<std::int64_t>(scripts.size()), "script")
                                    : in_a_list(scripts)));
  }
  return join(parts, "; ");
}

/// Levels that allow the same share a sentence.
std::string what_levels_allow(const Exploration& exploration) {
  std::vector<std::pair<Strings, std::string>> sentences;
  for (const ExploredLevel& level : exploration.levels) {
    Strings names = names_in(level.counter_examples);
    if (names.empty()) continue;
    const auto unnamed = std::remove(names.begin(), names.end(), "anomaly");
    const bool has_unnamed = unnamed != names.end();
    names.erase(unnamed, names.end());
    std::transform(names.begin(), names.end(), names.begin(), with_article);
    if (has_unnamed) names.emplace_back(names.empty() ? "an anomaly" : "another anomaly");
    if (sentences.empty() || sentences.back().second != in_a_list(names))
      sentences.push_back({{}, in_a_list(names)});
    sentences.back().first.push_back(isolation_words(level.isolation));
  }
  std::string text;
  for (const auto& [levels, allowed] : sentences)
    text += fmt::format(" {} {} {}.", capitalized(in_a_list(levels)),
                        levels.size() > 1 ? "allow" : "allows", allowed);
  return text;
}

/// "a and b were not tested".
std::string gaps_text(const Exploration& exploration) {
  Strings names;
  for (const results::Untested& gap : exploration.untested) add_once(names, gap.script);
  return fmt::format("{} {} not tested",
                     names.size() > 3 ? counted(static_cast<std::int64_t>(names.size()), "script")
                                      : in_a_list(names),
                     names.size() > 1 ? "were" : "was");
}

/// Those with one reason share a note.
std::vector<Note> gap_notes(const Exploration& exploration, bool is_summary) {
  std::vector<std::pair<std::string, Strings>> reasons;
  for (const results::Untested& gap : exploration.untested) {
    auto same = std::find_if(reasons.begin(), reasons.end(),
                             [&](const auto& entry) { return entry.first == gap.reason; });
    if (same == reasons.end()) same = reasons.insert(same, {gap.reason, {}});
    same->second.push_back(gap.script);
  }
  std::vector<Note> notes;
  for (const auto& [reason, scripts] : reasons) {
    if (is_summary && notes.size() == most_gaps_in_summary) {
      notes.push_back({"", "There are more.", Tone::muted, "pgconc report --details"});
      break;
    }
    notes.push_back(
        {"Not tested:",
         fmt::format("{}: {}.", one_line(join(scripts, ", "), is_summary ? 100 : std::string::npos),
                     reason)});
  }
  return notes;
}

Note conclusion_of(const Exploration& exploration) {
  std::string text;
  if (exploration.lowest && exploration.untested.empty()) {
    text = fmt::format("Lowest level with no anomaly found: {}.", levels_text(*exploration.lowest));
  } else if (!exploration.lacks_transaction.empty()) {
    const bool is_one = exploration.lacks_transaction.size() == 1;
    text = fmt::format("No level helps: {} {} not one transaction. Put BEGIN and COMMIT around {}.",
                       in_a_list(exploration.lacks_transaction), is_one ? "is" : "are",
                       is_one ? "it" : "each");
  } else if (std::all_of(exploration.levels.begin(), exploration.levels.end(),
                         [](const ExploredLevel& level) { return level.verdict() == "anomaly"; }) &&
             !exploration.levels.empty()) {
    text = "Every level that was tried shows an anomaly.";
  } else if (exploration.untested.empty()) {
    text = "The search ended too early to name the lowest level.";
  }
  if (!exploration.untested.empty()) {
    text = text.empty() ? fmt::format("Undecided: {}.", gaps_text(exploration))
                        : fmt::format("{} Also, {}.", text, gaps_text(exploration));
  }
  if (exploration.lacks_transaction.empty()) text += what_levels_allow(exploration);
  const auto any_has = [&](auto list) {
    return std::any_of(exploration.levels.begin(), exploration.levels.end(),
                       [&](const ExploredLevel& level) { return !(level.*list).empty(); });
  };
  if (any_has(&ExploredLevel::deadlocks)) text += " The scripts can deadlock.";
  if (any_has(&ExploredLevel::errors)) text += " Concurrency can make a script fail.";
  return {"", text, Tone::plain, "", Note::Style::conclusion};
}

Field count_or_none(const std::vector<CounterExample>& examples) {
  return examples.empty() ? text_field("none", Tone::muted)
                          : count_field(static_cast<std::int64_t>(examples.size()), Tone::bad);
}

Table levels_table(const Exploration& exploration) {
  Table table{"",
              {{"level"},
               {"anomalies"},
               {"deadlocks", true},
               {"errors", true},
               {"schedules", true},
               {"transactions", true}}};
  for (const ExploredLevel& level : exploration.levels) {
    const Strings names = names_in(level.counter_examples);
    const auto count = static_cast<std::int64_t>(level.counter_examples.size());
    const bool is_short = names.size() == 1 && count == 1;
    table.rows.push_back(
        {text_field(isolation_words(level.isolation)),
         names.empty()
             ? text_field(level.has_gaps ? "undecided" : "none found",
                          level.has_gaps ? Tone::plain : Tone::good)
             : text_field(
                   is_short && names[0] != "anomaly" ? names[0] : fmt::format("{} found", count),
                   Tone::bad),
         count_or_none(level.deadlocks), count_or_none(level.errors), count_field(level.schedules),
         text_field(level.transactions > 2 ? fmt::format("2 to {}", level.transactions)
                                           : std::to_string(level.transactions))});
  }
  return table;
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

bool has_placeholders(const Exploration& exploration) {
  const auto hides = [](const std::string& text) { return text.find("<text 1>") != text.npos; };
  for (const ShownExample& shown : distinct_examples(exploration)) {
    for (const results::ExploredStep& step : shown.example->steps) {
      if (hides(step.shown + step.returned.value_or(""))) return true;
    }
    for (const results::Departure& departure : shown.example->departures) {
      if (hides(departure.found + departure.expected.value_or(""))) return true;
    }
  }
  return false;
}

std::vector<Note> caveats_of(const Exploration& exploration, bool is_summary) {
  Strings texts = exploration.notes;
  if (!exploration.ignored_columns.empty()) {
    texts.push_back(fmt::format(
        "Not compared, since they differ between correct runs: {}.",
        one_line(join(exploration.ignored_columns, ", "), is_summary ? 100 : std::string::npos)));
  }
  if (exploration.dismissed > 0) {
    texts.push_back(
        fmt::format("{} no serial order, for a cause other than isolation, such as a sort by time.",
                    counted(exploration.dismissed, "schedule matched", "schedules matched")));
  }
  if (has_placeholders(exploration))
    texts.emplace_back("<text 1> stands for a value from your data. To see it, add --show-values.");
  texts.emplace_back(
      "A search is no proof. It tries only some inputs, and cannot see a race inside one statement "
      "or function.");
  std::vector<Note> notes;
  for (const std::string& text : texts) notes.push_back({"Note:", text, Tone::muted});
  return notes;
}

void add_examples(Report& report, const Exploration& exploration, const std::string& title) {
  const bool is_table = report.format == Format::table;
  const std::vector<ShownExample> examples = distinct_examples(exploration);
  if (examples.empty()) return;
  // A summary shows each kind of trouble before a second of any, and named ones first.
  std::set<const ShownExample*> chosen;
  std::set<std::string> names;
  for (const int round : {0, 1, 2}) {
    for (const ShownExample& shown : examples) {
      if ((!report.is_summary || chosen.size() < most_examples_in_summary) &&
          (round == 2 ||
           ((round == 1 || shown.example->name) && names.insert(name_of(*shown.example)).second)))
        chosen.insert(&shown);
    }
  }
  Section& section = report.add(title);
  for (const ShownExample* shown : chosen) {
    section.blocks.emplace_back(
        steps_table(*shown, is_table ? std::optional(narrowest_terminal) : std::nullopt));
    section.blocks.emplace_back(Note{"", join(explanation_of(*shown->example), " ")});
  }
  if (chosen.size() < examples.size()) {
    section.blocks.emplace_back(
        Note{"", fmt::format("There are {} more.", examples.size() - chosen.size()), Tone::muted,
             "pgconc report --details"});
  }
}

void add_one(Report& report, const Exploration& exploration, bool is_alone) {
  const bool is_text = report.format == Format::table || report.format == Format::markdown;
  const auto titled = [&](const std::string& title) {
    return is_text ? "" : is_alone ? title : exploration.task + " " + to_lower(title);
  };
  Section& answer = report.add({is_alone ? titled("Answer") : exploration.task,
                                {conclusion_of(exploration), levels_table(exploration)},
                                is_alone ? Section::Place::lead : Section::Place::ordinary});
  if (exploration.error)
    answer.blocks.emplace_back(Note{"Stopped:", *exploration.error + ".", Tone::bad});
  append(answer, gap_notes(exploration, report.is_summary));
  if (exploration.lowest && exploration.lowest->size() > 3) {
    Table table{"", {{"script"}, {"lowest level"}}};
    for (const auto& [script, level] : *exploration.lowest)
      table.rows.push_back({text_field(script), text_field(isolation_words(level))});
    answer.blocks.emplace_back(std::move(table));
  }
  if (!is_alone && report.is_summary) return;
  add_examples(report, exploration, titled("Counter-examples"));
  if (!exploration.choices.empty()) {
    const char* const title = exploration.untested.empty()
                                  ? "Choices that passed"
                                  : "Choices that remove the anomalies found so far";
    Section& choices = report.add(is_text ? title : titled("Choices"));
    if (!exploration.untested.empty())
      choices.blocks.emplace_back(Note{"", "They say nothing of what was not tested."});
    for (const Choice& choice : exploration.choices) {
      choices.blocks.emplace_back(choice_note(choice));
      std::string diff;
      for (const results::Fix& fix : choice.fixes) diff += fix.diff;
      if (!diff.empty()) choices.blocks.emplace_back(Listing{"", diff});
    }
  }
  Section& last = report.add(titled("Notes"));
  append(last, caveats_of(exploration, report.is_summary));
  if (!exploration.command.empty())
    report.add({titled("Price"),
                {Note{"", "The benchmark shows what each choice costs.", Tone::plain,
                      exploration.command}}});
}

HeaderLine search_line(const results::Results& results) {
  double elapsed_ms = 0;
  bool ended = true;
  Strings tasks;
  for (const Exploration* exploration : results.explorations()) {
    elapsed_ms += exploration->elapsed_ms;
    ended = ended && exploration->ended;
    tasks.push_back(exploration->task);
  }
  return {"Search", fmt::format("{}, for {:.1f} s, seed {}.{}",
                                tasks.size() > 1 ? fmt::format("{} tasks", tasks.size())
                                                 : one_line(tasks.front(), 60),
                                elapsed_ms / 1000, results.environment.seed,
                                ended ? "" : " More time would try more.")};
}

void add_explorations(Report& report) {
  const results::Results& results = report.results;
  const bool is_text = report.format == Format::table || report.format == Format::markdown;
  std::vector<HeaderLine> header = target_lines(results);
  header.push_back(search_line(results));
  report.introduce(is_text ? "" : "pgconc explore", std::move(header));
  const std::size_t first = report.document.sections.size();
  const std::vector<const Exploration*> all = results.explorations();
  for (const Exploration* exploration : all) add_one(report, *exploration, all.size() == 1);
  std::vector<Note> general;
  if (!results.requirements.empty()) {
    const bool has_gaps = std::any_of(all.begin(), all.end(), [](const Exploration* each) {
      return !each->untested.empty() || each->error;
    });
    const std::string limits = join(results.requirements, ", ");
    general.push_back(!analysis::meets_requirements(results)
                          ? Note{"", "REQUIREMENTS MISSED: " + limits, Tone::bad}
                      : has_gaps ? Note{"", "REQUIREMENTS UNDECIDED: " + limits, Tone::bad}
                                 : Note{"", "The requirements are met.", Tone::good});
  }
  if (!results.complete)
    general.push_back({"", "INCOMPLETE: pgconc stopped before it had finished.", Tone::bad});
  for (const std::string& note : results.notes) general.push_back({"Note:", note});
  append(report.document.sections[first], std::move(general));
  if (all.size() > 1 && report.is_summary)
    report.add({"",
                {Note{"More:", "pgconc report --details has the counter-examples and the choices",
                      Tone::muted}}});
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
