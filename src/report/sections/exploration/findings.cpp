#include "findings.hpp"

#include <fmt/core.h>

#include "../../model/labels.hpp"
#include "pgconc/base/list.hpp"

namespace pgconc::report {
namespace {

using results::Exploration;
using results::RaceFinding;

/// "Gone at repeatable read." A higher level is not always safer, so any other pattern is spelt
/// out.
std::string levels_sentence(const Exploration& exploration, const RaceFinding& finding) {
  Strings seen;
  for (const std::string& level : finding.levels) seen.push_back(plan::isolation_words(level));
  if (seen.size() == plan::isolation_levels().size()) return " Seen at every level.";
  if (!finding.gone_at) return seen.empty() ? "" : fmt::format(" Seen at {}.", in_a_list(seen));
  const std::string gone = plan::isolation_words(*finding.gone_at);
  if (exploration.levels.empty() || contains(finding.levels, exploration.levels.front().isolation))
    return fmt::format(" Gone at {}.", gone);
  return fmt::format(" Seen at {}; gone at {}.", in_a_list(seen), gone);
}

/// "At repeatable read and serializable, one request gets HTTP 500."
std::string reactions_sentence(const RaceFinding& finding) {
  const auto words = [](const results::Reaction& each) {
    return each.retries       ? "the application retries"
           : each.status == 0 ? "one request gets no answer"
                              : fmt::format("one request gets HTTP {}", each.status);
  };
  Strings sentences;
  for (const std::vector<results::Reaction>& alike : grouped_by(finding.reactions, words)) {
    Strings levels;
    for (const results::Reaction& each : alike)
      levels.push_back(plan::isolation_words(each.isolation));
    sentences.push_back(fmt::format("At {}, {}.", in_a_list(levels), words(alike.front())));
  }
  return join(sentences, " ");
}

Note sequel(std::string text, Tone tone = Tone::plain) {
  return {"", std::move(text), tone, "", Note::Style::sequel};
}

}  // namespace

SortedFindings::SortedFindings(const Exploration& exploration) {
  for (const RaceFinding& finding : exploration.findings) {
    (finding.accepted               ? accepted
     : finding.harm == "stale_read" ? stale_reads
                                    : listed)
        .push_back(&finding);
  }
  if (listed.empty()) listed.swap(stale_reads);
}

std::vector<Note> finding_notes(const Exploration& exploration, const RaceFinding& finding,
                                const std::string& label, bool brief) {
  const auto cut = [&](const std::string& text, std::size_t width) {
    return brief ? one_line(text, width) : text;
  };
  const auto named = [&](const Strings& scripts) {
    return cut(some_of(scripts, brief ? 2 : scripts.size()), 100);
  };
  std::vector<Note> notes{
      {label, cut(finding.summary, 220), Tone::plain, "", Note::Style::conclusion}};
  notes.push_back(
      sequel(fmt::format("{} in {}{}.{} [{}]", capitalized(replace_all(finding.harm, "_", " ")),
                         named(finding.scripts), finding.source ? ", at " + *finding.source : "",
                         levels_sentence(exploration, finding), finding.id)));
  if (!finding.reactions.empty()) notes.push_back(sequel(reactions_sentence(finding)));
  if (!finding.new_scripts.empty())
    notes.push_back(
        sequel(fmt::format("It is accepted, but not in {}.", named(finding.new_scripts))));
  if (finding.may_not_repeat)
    notes.push_back(sequel("It came from letting the scripts run freely, and may not repeat."));
  if (brief && !finding.remedies.empty())
    notes.push_back(
        sequel("Fix, tested: " + cut(finding.remedies.front().summary, 130), Tone::good));
  return notes;
}

std::vector<Block> example_blocks(const ShownExample& shown, StepLayout layout) {
  std::vector<Block> blocks{steps_table(shown, layout)};
  if (const Strings sentences = explanation_of(*shown.example); !sentences.empty())
    blocks.emplace_back(Note{"", join(sentences, " ")});
  return blocks;
}

std::vector<Block> finding_blocks(const Exploration& exploration, const RaceFinding& finding,
                                  const std::string& label, StepLayout layout) {
  const std::vector<Note> notes = finding_notes(exploration, finding, label, false);
  std::vector<Block> blocks(notes.begin(), notes.end());
  if (const std::optional<ShownExample> shown = first_example(exploration, finding)) {
    for (Block& block : example_blocks(*shown, layout)) blocks.push_back(std::move(block));
  }
  for (const results::Remedy& remedy : finding.remedies) {
    blocks.emplace_back(Note{
        "",
        fmt::format("Fix, tested in {}: {}", counted(remedy.schedules, "schedule"), remedy.summary),
        Tone::good});
    if (!remedy.fixes.empty()) blocks.emplace_back(Listing{"", diff_of(remedy.fixes)});
  }
  return blocks;
}

std::string diff_of(const std::vector<results::Fix>& fixes) {
  std::string diff;
  for (const results::Fix& fix : fixes) diff += fix.diff;
  return diff;
}

std::string some_of(Strings names, std::size_t most) {
  if (const std::size_t count = names.size(); count > most) {
    names.resize(most);
    names.push_back(fmt::format("{} more", count - most));
  }
  return in_a_list(std::move(names));
}

}  // namespace pgconc::report
