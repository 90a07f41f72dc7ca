#include "one_screen.hpp"

#include <fmt/core.h>

#include <utility>

#include "../sections.hpp"
#include "answer.hpp"
#include "findings.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::report {
namespace {

using results::Exploration;

constexpr std::size_t screen_lines = 40;
constexpr std::size_t two_lines = 140;  ///< characters, with room for a label and for wrapping
constexpr std::size_t longest_word = 66;

/// The parts of a summary that are shown only if there is room.
struct Extras {
  std::size_t items = 0;  ///< findings, or the tasks if there are several
  std::size_t notes = 0;
  std::optional<StepLayout> example;
  bool price = false;
  bool diff = false;
  bool levels = false;
};

template <typename Items>
std::string count_of(const Items& items, std::string_view noun, std::string_view plural = {}) {
  return counted(static_cast<std::int64_t>(items.size()), noun, plural);
}

/// A terminal breaks lines only between words.
void shorten_words(std::string& text) {
  Strings words = wrap(text, 0);
  for (std::string& word : words) word = shortened(word, longest_word);
  text = join(words, " ");
}

/// At most two notes, of at most two lines.
std::vector<Note> untested_notes(const std::vector<const Exploration*>& explorations) {
  std::vector<GapGroup> groups[2];
  for (const Exploration* exploration : explorations) {
    for (GapGroup& group : gap_groups(*exploration))
      groups[group.accepted ? 1 : 0].push_back(std::move(group));
  }
  std::vector<Note> notes;
  for (const std::vector<GapGroup>& alike : groups) {
    if (alike.empty()) continue;
    Strings scripts;
    Strings reasons;
    for (const GapGroup& group : alike) {
      results::add(scripts, group.scripts);
      reasons.push_back(fmt::format("{}: {}.", join(group.scripts, ", "), group.reason));
    }
    std::string text = join(reasons, " ");
    if (scripts.size() > 1 && character_count(text) > two_lines) {
      text = fmt::format("{}, such as {}: {}.", count_of(scripts, noun_of(*explorations.front())),
                         scripts.front(), alike.front().reason);
    }
    notes.push_back({"", one_line(alike.front().label() + " " + text, two_lines + 10)});
  }
  return notes;
}

class OneScreen {
 public:
  explicit OneScreen(const results::Results& results)
      : results_(results),
        all_(results.explorations()),
        first_(*all_.front()),
        findings_(first_),
        notes_(results.notes) {
    if (is_alone()) results::add(notes_, caveats_of(first_));
  }

  /// Adds the extras in the order of their use to a reader, each if it still fits.
  Document fill() const {
    Extras extras;
    const auto add = [&](const auto& change) {
      Extras more = extras;
      change(more);
      if (!fits(more)) return false;
      extras = more;
      return true;
    };
    const auto add_up_to = [&](std::size_t Extras::*count, std::size_t most) {
      while (extras.*count < most && add([&](Extras& more) { ++(more.*count); })) continue;
    };
    const std::size_t items = is_alone() ? findings_.listed.size() : all_.size();
    add_up_to(&Extras::items, std::min<std::size_t>(items, 2));
    add_up_to(&Extras::notes, std::min<std::size_t>(results_.notes.size(), 1));
    if (is_alone() && !first_.command.empty()) add([](Extras& more) { more.price = true; });
    add_up_to(&Extras::items, items);
    if (is_alone() && items > 0 && extras.items == items) {
      add([](Extras& more) { more.example = StepLayout::brief; });
      if (items == 1) add([](Extras& more) { more.diff = true; });
      add([](Extras& more) { more.example = StepLayout::narrow; });
    }
    add_up_to(&Extras::notes, notes_.size());
    if (is_alone()) add([](Extras& more) { more.levels = true; });
    return draw(extras);
  }

 private:
  bool is_alone() const { return all_.size() == 1; }

  bool fits(const Extras& extras) const {
    const Strings lines =
        split(render(draw(extras), Format::table, {false, narrowest_terminal}), '\n');
    return lines.size() <= screen_lines + 1 &&
           std::all_of(lines.begin(), lines.end(), [](const std::string& line) {
             return character_count(line) + 7 * std::count(line.begin(), line.end(), '\t') <=
                    narrowest_terminal;
           });
  }

  Document draw(const Extras& extras) const {
    Document document{"", search_header(results_), {lead()}};
    for (std::size_t i = 0; i < extras.items; ++i) {
      Section& section =
          is_alone() || i == 0 ? document.sections.emplace_back() : document.sections.back();
      if (is_alone()) {
        append(section,
               finding_notes(first_, *findings_.listed[i], fmt::format("{}.", i + 1), true));
      } else {
        section.blocks.emplace_back(
            Note{"*", fmt::format("{}: {} {}", all_[i]->task, headline_of(*all_[i]),
                                  lowest_level_of(*all_[i]))});
      }
      if (i == 0) append(section, evidence(extras));
    }
    if (extras.levels) document.sections.push_back({"", {levels_table(first_)}});
    append(document.sections.emplace_back(), closing(extras));
    for (HeaderLine& line : document.header)
      shorten_words(line.value = one_line(line.value, two_lines));
    for (Section& section : document.sections) {
      for (Block& block : section.blocks) {
        if (auto* const note = std::get_if<Note>(&block)) shorten_words(note->text);
      }
    }
    return document;
  }

  Section lead() const {
    std::int64_t found = 0;
    for (const Exploration* each : all_) found += SortedFindings(*each).listed.empty() ? 0 : 1;
    const std::string headline =
        is_alone() ? headline_of(first_)
                   : fmt::format("Found a race in {} of {}.", found, count_of(all_, "task"));
    Section section{"", {Note{"", headline, Tone::plain, "", Note::Style::conclusion}}};
    for (Note& note : status_notes(results_)) {
      note.text = one_line(note.text, 2 * two_lines);
      section.blocks.emplace_back(std::move(note));
    }
    return section;
  }

  /// Of the first finding.
  std::vector<Block> evidence(const Extras& extras) const {
    if (!extras.example && !extras.diff) return {};
    const results::RaceFinding& finding = *findings_.listed.front();
    std::vector<Block> blocks;
    if (const auto shown = first_example(first_, finding); shown && extras.example)
      blocks = example_blocks(*shown, *extras.example);
    if (const std::optional<Note> note = placeholder_note(blocks)) blocks.emplace_back(*note);
    if (extras.diff && !finding.remedies.empty() && !finding.remedies.front().fixes.empty())
      blocks.emplace_back(Listing{"", diff_of(finding.remedies.front().fixes)});
    return blocks;
  }

  /// What is only counted, in one paragraph.
  std::string counts(const Extras& extras) const {
    Strings sentences;
    const std::size_t left = (is_alone() ? findings_.listed.size() : all_.size()) - extras.items;
    if (left > 0) {
      const char* const noun = is_alone() ? "more finding" : "more task";
      sentences.push_back(
          fmt::format("Not shown: {}.", counted(static_cast<std::int64_t>(left), noun)));
    }
    if (is_alone() && !findings_.stale_reads.empty()) {
      sentences.push_back(
          count_of(findings_.stale_reads, "stale read changes", "stale reads change") +
          " no data.");
    }
    Strings accepted;
    for (const Exploration* each : all_) {
      for (const results::RaceFinding* finding : SortedFindings(*each).accepted)
        add_once(accepted, finding->id);
    }
    if (!accepted.empty())
      sentences.push_back(fmt::format("Accepted: {}.", count_of(accepted, "known finding")));
    return join(sentences, " ");
  }

  std::vector<Note> closing(const Extras& extras) const {
    std::vector<Note> notes;
    if (std::string text = counts(extras); !text.empty()) notes.push_back({"", std::move(text)});
    for (Note& note : untested_notes(all_)) notes.push_back(std::move(note));
    if (!first_.accepted_not_found.empty()) {
      notes.push_back({"", fmt::format("In the file of --accept, but not found: {}.",
                                       one_line(some_of(first_.accepted_not_found, 3), 100))});
    }
    if (is_alone()) notes.push_back({"", lowest_level_of(first_)});
    for (std::size_t i = 0; i < extras.notes; ++i)
      notes.push_back({"Note:", one_line(notes_[i], 2 * two_lines), Tone::muted});
    Strings rest;
    if (!first_.findings.empty() || !is_alone()) rest = {"steps"};
    if (!rest.empty() && first_.requests == 0) rest.emplace_back("fixes");
    if (!first_.untested.empty()) rest.emplace_back("reasons");
    if (extras.notes < notes_.size()) rest.emplace_back("notes");
    if (!extras.price && !first_.command.empty()) rest.emplace_back("a benchmark");
    if (!rest.empty())
      notes.push_back({"More:", "pgconc report --details has " + in_a_list(rest), Tone::muted});
    if (extras.price) notes.push_back(price_note(first_));
    return notes;
  }

  const results::Results& results_;
  std::vector<const Exploration*> all_;
  const Exploration& first_;
  SortedFindings findings_;  ///< of the first
  Strings notes_;
};

}  // namespace

Document one_screen(const results::Results& results) {
  return OneScreen(results).fill();
}

}  // namespace pgconc::report
