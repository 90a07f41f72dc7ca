#include "findings.hpp"

#include <fmt/core.h>

#include "pgconc/base/list.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::report {
namespace {

using results::Exploration;
using results::RaceFinding;

/// "Gone at repeatable read." A higher level is not always safer, so any other pattern is spelt
/// out.
std::string levels_sentence(const Exploration& exploration, const RaceFinding& finding) {
  const Strings seen = mapped(finding.levels, plan::isolation_words);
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
    return each.retries ? "the application retries"
                        : "one request gets " + results::status_words(each.status);
  };
  Strings sentences;
  for (const std::vector<results::Reaction>& alike : grouped_by(finding.reactions, words)) {
    const Strings levels =
        mapped(alike, [](auto& each) { return plan::isolation_words(each.isolation); });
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
  Blocks blocks = gathered(finding_notes(exploration, finding, label, false));
  if (const std::optional<ShownExample> shown = first_example(exploration, finding))
    append(blocks, example_blocks(*shown, layout));
  for (const results::Remedy& remedy : finding.remedies) {
    const std::string tested = "Fix, tested in " + counted(remedy.schedules, "schedule");
    blocks.emplace_back(Note{"", tested + ": " + remedy.summary, Tone::good});
    append(blocks, diff_of(remedy.fixes));
  }
  return blocks;
}

Blocks diff_of(const std::vector<results::Fix>& fixes) {
  return fixes.empty() ? Blocks() : Blocks{Listing{"", sum_of(fixes, &results::Fix::diff)}};
}

std::string some_of(const Strings& names, std::size_t most) {
  return in_a_list(first_few(names, most, "{} more"));
}

}  // namespace pgconc::report
