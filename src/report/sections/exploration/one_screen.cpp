#include <fmt/core.h>

#include "answer.hpp"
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

/// A terminal breaks lines only between words.
void shorten_words(std::string& text) {
  Strings words = wrap(text, 0);
  for (std::string& word : words) word = shortened(word, longest_word);
  text = join(words, " ");
}

/// At most two notes, of at most two lines.
NoteList untested_notes(const std::vector<const Exploration*>& explorations) {
  NoteList notes;
  for (const bool accepted : {false, true}) {
    std::vector<std::vector<results::Untested>> groups;
    for (const Exploration* each : explorations) append(groups, gap_groups(*each, accepted));
    if (groups.empty()) continue;
    Strings scripts;
    for (const auto& group : groups)
      results::add(scripts, mapped(group, &results::Untested::script));
    const NoteList whole = mapped(groups, gap_note);
    std::string text = join(mapped(whole, &Note::text), " ");
    if (scripts.size() > 1 && character_count(text) > two_lines) {
      text = fmt::format("{}, such as {}: {}.", counted(scripts.size(), noun_of(*explorations[0])),
                         scripts[0], groups[0][0].reason);
    }
    notes.push_back({"", one_line(whole[0].label + " " + text, two_lines + 10)});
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
    return lines.size() <= screen_lines + 1 && all_of(lines, [](const std::string& line) {
             const std::size_t tabs = std::count(line.begin(), line.end(), '\t');
             return character_count(line) + 7 * tabs <= narrowest_terminal;
           });
  }

  Document draw(const Extras& extras) const {
    Document document{"", search_header(results_), {lead()}};
    for (std::size_t i = 0; i < extras.items; ++i) {
      Section& section =
          is_alone() || i == 0 ? document.sections.emplace_back() : document.sections.back();
      if (is_alone()) {
        append(section.blocks,
               finding_notes(first_, *findings_.listed[i], fmt::format("{}.", i + 1), true));
      } else {
        section.add(Note{"*", fmt::format("{}: {} {}", all_[i]->task, headline_of(*all_[i]),
                                          lowest_level_of(*all_[i]))});
      }
      if (i == 0) append(section.blocks, evidence(extras));
    }
    if (extras.levels) document.sections.push_back({"", {levels_table(first_)}});
    document.sections.push_back({"", gathered(closing(extras))});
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
    const auto found =
        count_if(all_, [](auto* each) { return !SortedFindings(*each).listed.empty(); });
    const std::string headline =
        is_alone() ? headline_of(first_)
                   : fmt::format("Found a race in {} of {}.", found, counted(all_.size(), "task"));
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
    if (extras.diff && !finding.remedies.empty())
      append(blocks, diff_of(finding.remedies[0].fixes));
    return blocks;
  }

  /// What is only counted, in one paragraph.
  std::string counts(const Extras& extras) const {
    Strings sentences;
    const std::size_t left = (is_alone() ? findings_.listed.size() : all_.size()) - extras.items;
    if (left > 0)
      sentences.push_back("Not shown: " + counted(left, is_alone() ? "more finding" : "more task") +
                          ".");
    if (const std::size_t stale = findings_.stale_reads.size(); is_alone() && stale > 0)
      sentences.push_back(counted(stale, "stale read changes", "stale reads change") + " no data.");
    Strings accepted;
    for (const Exploration* each : all_)
      results::add(accepted, mapped(SortedFindings(*each).accepted, &results::RaceFinding::id));
    if (!accepted.empty())
      sentences.push_back("Accepted: " + counted(accepted.size(), "known finding") + ".");
    return join(sentences, " ");
  }

  std::vector<Note> closing(const Extras& extras) const {
    std::vector<Note> notes;
    if (std::string text = counts(extras); !text.empty()) notes.push_back({"", std::move(text)});
    append(notes, untested_notes(all_));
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
