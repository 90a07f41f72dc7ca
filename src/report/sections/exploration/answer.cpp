#include "answer.hpp"

#include <fmt/core.h>

#include "pgconc/analysis/requirements.hpp"
#include "pgconc/base/list.hpp"

namespace pgconc::report {
namespace {

using plan::isolation_words;
using results::Exploration;
using results::ExploredLevel;
using results::RaceFinding;

/// "a and b", or "12 scripts" where the names would be too long.
std::string names_or_count(const Strings& scripts, std::string_view noun = "script") {
  const std::string names = in_a_list(scripts);
  return scripts.size() == 1 || (scripts.size() <= 3 && character_count(names) <= 70)
             ? names
             : counted(scripts.size(), noun);
}

/// "read committed", or "repeatable read for audit; read committed for 12 scripts".
std::string levels_text(const std::map<std::string, std::string>& by_script) {
  Strings parts;
  for (auto level = plan::isolation_levels().rbegin(); level != plan::isolation_levels().rend();
       ++level) {
    Strings scripts;
    for (const auto& [script, own] : by_script) {
      if (own == *level) scripts.push_back(script);
    }
    if (scripts.size() == by_script.size()) return isolation_words(*level);
    if (!scripts.empty())
      parts.push_back(fmt::format("{} for {}", isolation_words(*level), names_or_count(scripts)));
  }
  return join(parts, "; ");
}

/// Names the lowest level that removes the most.
std::string what_levels_remove(const SortedFindings::List& found) {
  const auto all = static_cast<std::ptrdiff_t>(found.size());
  const std::string* best = nullptr;
  std::ptrdiff_t most = 0;
  for (const std::string& level : plan::isolation_levels()) {
    const auto count = count_if(found, [&](auto* finding) { return finding->gone_at == level; });
    most += count;
    if (count > 0) best = &level;
  }
  if (best == nullptr) return "";
  const std::string share = most < all ? std::to_string(most)
                            : all == 1 ? "it"
                            : all == 2 ? "both"
                                       : "them all";
  return fmt::format(" {} removes {}.", capitalized(isolation_words(*best)), share);
}

/// Of those that are not accepted.
Strings untested_names(const Exploration& exploration) {
  const auto gaps = filtered(exploration.untested, std::not_fn(&results::Untested::accepted));
  return without_repeats(mapped(gaps, &results::Untested::script));
}

Note requirements_note(const results::Results& results) {
  bool is_undecided = !results.complete;
  bool has_accepted = false;
  for (const Exploration* exploration : results.explorations()) {
    is_undecided = is_undecided || exploration->error || !untested_names(*exploration).empty();
    has_accepted = has_accepted || !exploration->untested.empty() ||
                   !SortedFindings(*exploration).accepted.empty();
  }
  const std::string limits = join(results.requirements, ", ");
  if (!analysis::meets_requirements(results))
    return {"", "REQUIREMENTS MISSED: " + limits, Tone::bad};
  if (is_undecided) return {"", "REQUIREMENTS UNDECIDED: " + limits, Tone::bad};
  const std::string apart = has_accepted ? ", apart from what is accepted." : ".";
  return {"", "The requirements are met" + apart, Tone::good};
}

std::int64_t count_at(const Exploration& exploration, const ExploredLevel& level,
                      const Strings& harms) {
  return count_if(exploration.findings, [&](const RaceFinding& finding) {
    return contains(harms, finding.harm) && contains(finding.levels, level.isolation);
  });
}

Field count_or_none(std::int64_t count) {
  return count == 0 ? text_field("none", Tone::muted) : count_field(count, Tone::bad);
}

Field anomalies_field(const Exploration& exploration, const ExploredLevel& level) {
  const std::int64_t count = count_at(exploration, level, {"wrong_data", "stale_read"});
  if (count == 0)
    return level.has_gaps ? text_field("undecided") : text_field("none found", Tone::good);
  const bool has_name =
      count == 1 && !level.counter_examples.empty() && level.counter_examples.front().name;
  return text_field(
      has_name ? name_of(level.counter_examples.front()) : fmt::format("{} found", count),
      Tone::bad);
}

}  // namespace

const char* noun_of(const Exploration& exploration) {
  return exploration.requests > 0 ? "route" : "script";
}

std::vector<HeaderLine> search_header(const results::Results& results) {
  const std::vector<const Exploration*> all = results.explorations();
  std::string text = fmt::format(
      "{}, for {:.1f} s{}.",
      all.size() > 1 ? fmt::format("{} tasks", all.size()) : one_line(all.front()->task, 40),
      sum_of(all, &Exploration::elapsed_ms) / 1000,
      all.front()->requests > 0 ? "" : fmt::format(", seed {}", results.environment.seed));
  if (const std::int64_t pairs = sum_of(all, &Exploration::pairs); pairs > 0)
    text += fmt::format(" Played {} of {}.", with_commas(sum_of(all, &Exploration::pairs_played)),
                        counted(pairs, "pair"));
  if (!all_of(all, std::mem_fn(&Exploration::ended))) text += " More time would try more.";
  std::vector<HeaderLine> header = target_lines(results);
  header.push_back({"Search", std::move(text)});
  return header;
}

std::string headline_of(const Exploration& exploration) {
  const SortedFindings findings(exploration);
  const Strings untested = untested_names(exploration);
  const std::string is_new = findings.accepted.empty() ? "" : "new ";
  // The number would take the untested ones for searched.
  const std::string where = exploration.scripts.empty() || !exploration.untested.empty() ? ""
                            : exploration.requests > 0
                                ? " in " + counted(exploration.requests, "request")
                                : " in " + counted(exploration.scripts.size(), "script");
  const std::string undecided = untested.empty()
                                    ? ""
                                    : fmt::format("Undecided: {} {} not tested.",
                                                  names_or_count(untested, noun_of(exploration)),
                                                  untested.size() > 1 ? "were" : "was");
  if (findings.listed.empty()) {
    if (!untested.empty()) return fmt::format("{} Found no {}bug so far.", undecided, is_new);
    const bool is_whole = exploration.untested.empty() && !exploration.error;
    return fmt::format("Found no {}bug{}.", is_new, is_whole ? where : " in what was tested");
  }
  const char* const noun = findings.listed.front()->harm == "stale_read" ? "stale read" : "bug";
  return fmt::format("Found {}{}.{}{}{}", counted(findings.listed.size(), is_new + noun), where,
                     what_levels_remove(findings.listed), untested.empty() ? "" : " ", undecided);
}

std::string lowest_level_of(const Exploration& exploration) {
  if (exploration.lowest && exploration.untested.empty())
    return fmt::format("Lowest level with no anomaly found: {}.", levels_text(*exploration.lowest));
  if (!exploration.lacks_transaction.empty()) {
    const bool is_one = exploration.lacks_transaction.size() == 1;
    return fmt::format("No level helps: {} {} not one transaction. Put BEGIN and COMMIT around {}.",
                       names_or_count(exploration.lacks_transaction, noun_of(exploration)),
                       is_one ? "is" : "are", is_one ? "it" : "each");
  }
  const auto shows_anomaly = [](const ExploredLevel& level) {
    return level.verdict() == "anomaly";
  };
  if (!exploration.levels.empty() && all_of(exploration.levels, shows_anomaly))
    return "Every level that was tried shows an anomaly.";
  return exploration.untested.empty()
             ? "The search ended too early to name the lowest level."
             : fmt::format("No lowest level can be named while a {} is untested.",
                           noun_of(exploration));
}

std::vector<Note> status_notes(const results::Results& results) {
  std::vector<Note> notes;
  Strings errors;
  for (const Exploration* exploration : results.explorations()) {
    if (exploration->error) add_once(errors, *exploration->error);
  }
  if (!errors.empty()) notes.push_back({"Stopped:", join(errors, ". ") + ".", Tone::bad});
  if (!results.requirements.empty()) notes.push_back(requirements_note(results));
  if (!results.complete) notes.push_back(incomplete_note);
  return notes;
}

std::vector<std::vector<results::Untested>> gap_groups(const Exploration& exploration,
                                                       bool accepted) {
  return grouped_by(
      filtered(exploration.untested, [&](auto& gap) { return gap.accepted == accepted; }),
      [](const results::Untested& gap) { return gap.reason; });
}

Note gap_note(const std::vector<results::Untested>& group) {
  const Strings scripts = without_repeats(mapped(group, &results::Untested::script));
  return {group[0].accepted ? "Not tested (accepted):" : "Not tested:",
          join(scripts, ", ") + ": " + group[0].reason + "."};
}

Strings caveats_of(const Exploration& exploration) {
  Strings texts = exploration.notes;
  if (!exploration.ignored_columns.empty()) {
    texts.push_back(fmt::format("Not compared, since they differ between correct runs: {}.",
                                join(exploration.ignored_columns, ", ")));
  }
  if (exploration.dismissed > 0) {
    texts.push_back(
        fmt::format("{} no serial order, for a cause other than isolation, such as a sort by time.",
                    counted(exploration.dismissed, "schedule matched", "schedules matched")));
  }
  texts.emplace_back("A search is no proof. It tries only some inputs.");
  return texts;
}

std::optional<Note> placeholder_note(const std::vector<Block>& blocks) {
  std::string text;
  for (const Block& block : blocks) {
    if (const auto* const note = std::get_if<Note>(&block)) text += note->text;
    const auto* const table = std::get_if<Table>(&block);
    for (std::size_t row = 0; table != nullptr && row < table->rows.size(); ++row) {
      for (const Field& field : table->rows[row]) text += field.text;
    }
  }
  if (text.find("<text") == std::string::npos) return std::nullopt;
  return Note{"Note:", "<text 1> stands for a value from your data. To see it, add --show-values.",
              Tone::muted};
}

Note price_note(const Exploration& exploration) {
  const std::string each = exploration.requests > 0 ? "level" : "choice";
  return {"", "The benchmark shows what each " + each + " costs.", Tone::plain,
          exploration.command};
}

Table levels_table(const Exploration& exploration) {
  TableBuilder table;
  for (const ExploredLevel& level : exploration.levels) {
    table.start_row();
    table.label("level", isolation_words(level.isolation));
    table.text("anomalies", anomalies_field(exploration, level));
    table.number("deadlocks", count_or_none(count_at(exploration, level, {"deadlock"})));
    table.number("errors", count_or_none(count_at(exploration, level, {"error"})));
    table.count("schedules", level.schedules);
    table.number("transactions", text_field((level.transactions > 2 ? "2 to " : "") +
                                            std::to_string(level.transactions)));
  }
  return table.finish();
}

}  // namespace pgconc::report
