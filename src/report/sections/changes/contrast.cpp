#include <fmt/core.h>

#include "comparisons.hpp"

namespace pgconc::report {
namespace {

using analysis::Gate;
using analysis::Match;
using results::Verdict;

constexpr std::size_t most_named = 3;

/// The largest clear change of one thing, in one direction.
struct Extreme {
  const Match* match = nullptr;
  bool is_one_of_many = false;

  std::string size() const {
    const std::optional<double> ratio = deciding_change(*match).ratio;
    return ratio ? (is_one_of_many ? "up to " : "") + times_text(*ratio) : "";
  }
  double weight() const { return std::max(cost_of(*match), 1 / cost_of(*match)); }
};

std::optional<Extreme> extreme_of(const Matches& matches, Verdict direction) {
  std::optional<Extreme> extreme;
  for (const Match& match : matches) {
    const Extreme own{&match, matches.size() > 1};
    if (deciding_change(match).verdict != direction) continue;
    if (!extreme || own.weight() > extreme->weight()) extreme = own;
  }
  return extreme;
}

/// The matches that have a verdict on speed, by the thing that they are of.
std::vector<Matches> judged_groups(const Matches& matches, const Strings& axes) {
  const Matches judged = filtered(matches, [](const Match& match) {
    const results::Change& change = deciding_change(match);
    return analysis::is_clear(change) || change.verdict == Verdict::no_clear_change;
  });
  return grouped_by(judged, [&](const Match& match) {
    return mapped(axes, [&](const std::string& axis) { return match.subject->condition(axis); });
  });
}

/// "a (4.4×)". Only failures leave a clear change without a size.
std::string with_size(const Match& match, const Strings& axes, const std::string& size) {
  return fmt::format("{} ({})", describe_shared({match.subject}, axes),
                     size.empty() ? "by its failures" : size);
}

/// The largest first.
std::string list_extremes(std::vector<Extreme> extremes, const Strings& axes, std::size_t most) {
  sort_by(extremes, [](const Extreme& each) { return -each.weight(); });
  const auto name_of = [&](const Extreme& each) {
    return with_size(*each.match, axes, each.size());
  };
  return join(first_few(mapped(extremes, name_of), most), axes.size() > 1 ? "; " : ", ");
}

/// Finding nothing means little unless the runs could have found something.
std::string describe_reach(const std::vector<Matches>& groups) {
  std::vector<double> detectable;
  for (const Matches& group : groups) {
    for (const Match& match : group)
      detectable.push_back(deciding_change(match).detectable.value_or(0));
  }
  return ", though these runs could miss a slowdown of " + percent_text(middle_value(detectable));
}

std::string with_p99s(const Cells& cells, Matches matches, const Strings& axes) {
  erase_if(matches, [&](const Match& match) { return !contains(cells, match.subject); });
  sort_by(matches, [](const Match& match) { return match.latency.ratio; });
  const Strings names = mapped(matches, [&](const Match& match) {
    const std::string rise = fmt::format("from {} to {} ms", p99_field(match.reference).text,
                                         p99_field(match.subject).text);
    return with_size(match, axes, match.latency.ratio ? rise : "");
  });
  return count_cells(cells) + ": " + join(first_few(names, most_named), "; ") + ".";
}

std::string passed_words(const Gate& gate) {
  Strings held;
  if (gate.rules.threshold)
    held.push_back(fmt::format("no clear slowdown of {:g}% or more", 100 * *gate.rules.threshold));
  if (const auto& rise = gate.rules.latency_threshold)
    held.push_back(fmt::format("no clear rise of p99 by {:g}% or more", 100 * *rise));
  if (held.empty()) held.emplace_back("no missing partner");
  return fmt::format("{} in {}.", join(held, " and "), counted(gate.judged, "cell"));
}

/// Of the worst of the parts that say more than the change of their cell does.
double lead_cost(const PartMatches& parts, const Matches& matches) {
  double worst = 1;
  for (const analysis::PartMatch& part : parts) {
    const double of_cell =
        cost_of(*first_where(matches, [&](auto& match) { return match.subject == part.cell; }));
    if (of_cell <= 1 || (!part.cell->scripts.empty() && part_cost(part) >= 1.5 * of_cell))
      worst = std::max(worst, part_cost(part));
  }
  return worst;
}

/// The gate's verdict on the cells, then its warnings.
std::vector<Note> gate_notes(const Gate& gate, const Matches& matches, const Strings& axes) {
  const std::string threshold =
      fmt::format("{:g}%", 100 * gate.rules.threshold.value_or(gate.latency_threshold()));
  std::vector<Note> notes;
  const auto note = [&](const char* label, const Cells& cells, const std::string& what, Tone tone) {
    if (cells.empty()) return;
    notes.push_back(
        {label, fmt::format("{} {}: {}", count_cells(cells), what, list_cells(cells, axes)), tone});
  };
  note("FAILED:", gate.broken, "broke", Tone::bad);
  note("FAILED:", gate.regressed, fmt::format("slowed by {} or more", threshold), Tone::bad);
  if (gate.rules.needs_partners)
    note("FAILED:", gate.unmatched, "appeared in only one of the files", Tone::bad);
  if (const Cells& cells = gate.latency_regressed; !cells.empty()) {
    const std::string text =
        fmt::format("p99 rose by {:g}% or more in ", 100 * gate.latency_threshold());
    notes.push_back({"FAILED:", text + with_p99s(cells, matches, axes), Tone::bad});
  }
  note("UNDECIDED:", gate.unjudged, "could not be judged", Tone::bad);
  if (notes.empty() && gate.slowed_parts.empty()) {
    notes.push_back(gate.outcome == Gate::Outcome::passed
                        ? Note{"PASSED:", passed_words(gate), Tone::good}
                        : Note{"UNDECIDED:", "no cell could be judged.", Tone::bad});
  }
  if (!gate.rules.needs_partners)
    note("Warning:", gate.unmatched, "appeared in only one of the files, and could not be judged",
         Tone::bad);
  note("Warning:", gate.noisy,
       fmt::format("could hide a regression of {} in noise, and would need more or longer runs",
                   threshold),
       Tone::plain);
  return notes;
}

}  // namespace

std::string describe_contrast(const Matches& matches, const Contrast& contrast) {
  const auto all = [&](const auto& holds) { return !matches.empty() && all_of(matches, holds); };
  const std::vector<Matches> groups = judged_groups(matches, contrast.axes);
  if (groups.empty()) {
    const bool lacks_runs =
        all([](const Match& match) { return match.change.verdict == Verdict::too_few_runs; });
    return lacks_runs && !contrast.is_aside
               ? "One run cannot show which is faster: use --repetitions 3 or more."
               : "";
  }
  const char* const by =
      all([](const Match& match) { return match.has_set_pace(); }) ? " by p99 latency" : "";
  const char* const noun = contrast.axes == only_task ? "task" : "case";
  const bool is_alone = all([&](const Match& match) {
    return group_by({match.subject, matches.front().subject}, contrast.axes).size() == 1;
  });
  Strings sentences;
  for (const Verdict direction : {Verdict::slower, Verdict::faster}) {
    std::vector<Extreme> extremes;
    for (const Matches& group : groups) {
      if (const std::optional<Extreme> extreme = extreme_of(group, direction))
        extremes.push_back(*extreme);
    }
    if (extremes.empty()) continue;
    const bool is_first = sentences.empty() && !contrast.is_aside;
    const std::string start = (sentences.empty() ? contrast.subject : "It") + " is ";
    const std::string word =
        verdict_words(direction) + (is_first ? " than " + contrast.reference + by : "");
    if (is_alone) {
      const std::string where =
          extremes[0].is_one_of_many
              ? describe_shared({extremes[0].match->subject}, {contrast.sweep})
              : "";
      sentences.push_back(one_line(start + extremes[0].size() + " " + word) +
                          (where.empty() ? "." : ", at " + where + "."));
    } else {
      const std::string share =
          is_first ? fmt::format("{} of {}", extremes.size(), counted(groups.size(), noun))
                   : counted(extremes.size(), noun);
      sentences.push_back(
          fmt::format("{}{} in {}: {}.", start, word, share,
                      list_extremes(extremes, contrast.axes, is_first ? most_named : 1)));
    }
  }
  if (!sentences.empty()) return join(sentences, " ");
  const bool has_slower_part =
      !slowed_parts(matches).empty() ||
      any_of(matches, [](const Match& match) { return match.latency.verdict == Verdict::slower; });
  if (has_slower_part)
    return fmt::format("{} makes no clear difference {}.", contrast.subject,
                       *by == 0 ? "in throughput" : "overall");
  if (contrast.is_aside) return contrast.subject + " makes no clear difference.";
  return fmt::format("{} is not clearly slower or faster than {}{}{}{}.", contrast.subject,
                     contrast.reference, by, is_alone ? "" : " in " + counted(groups.size(), noun),
                     describe_reach(groups));
}

std::string describe_extreme(const Matches& matches) {
  for (const Verdict direction : {Verdict::slower, Verdict::faster}) {
    if (const std::optional<Extreme> extreme = extreme_of(matches, direction))
      return one_line(extreme->size() + " " + verdict_words(direction));
  }
  return {};
}

std::vector<Note> comparison_conclusion(std::vector<Note> on_speed, const Matches& matches,
                                        const std::optional<Gate>& gate, const Strings& axes) {
  std::vector<Note> notes = gate ? gate_notes(*gate, matches, axes) : std::vector<Note>();
  double worst = 1;
  for (const Match& match : matches) worst = std::max(worst, cost_of(match));
  const auto say = [&](std::vector<Note>& among, Note note, double cost) {
    among.insert(cost > worst ? among.begin() : among.end(), std::move(note));
    worst = std::max(worst, cost);
  };
  Cells rose;
  double rise = 1;
  for (const Match& match : matches) {
    const double own = 1 / match.latency.ratio.value_or(1);
    // It goes without saying where it rose about as much as the throughput fell.
    if (match.latency.verdict != Verdict::slower ||
        (cost_of(match) > 1 && own < 1.5 * cost_of(match)))
      continue;
    rose.push_back(match.subject);
    rise = std::max(rise, own);
  }
  if (!rose.empty() && (!gate || gate->latency_regressed.empty()))
    say(on_speed, {"", "p99 latency rose in " + with_p99s(rose, matches, axes)}, rise);
  const Strings naming = differing_axes(subjects_of(matches), axes);
  const bool parts_fail = gate && !gate->slowed_parts.empty();
  if (const PartMatches slowed = parts_fail ? gate->slowed_parts : slowed_parts(matches);
      !slowed.empty()) {
    say(parts_fail ? notes : on_speed,
        {parts_fail ? "FAILED:" : "", describe_slowed(slowed, naming), Tone::bad},
        lead_cost(slowed, matches));
  }
  // A gate's verdict is followed by its causes.
  results::add(gate ? notes : on_speed, part_notes(matches, naming));
  results::add(notes, on_speed);
  return notes;
}

std::vector<Note> as_conclusion(const std::vector<Note>& notes) {
  const auto runs_on = [](const Note& note) {
    return note.label.empty() && note.tone != Tone::bad;
  };
  std::vector<Note> joined;
  for (const Note& note : notes) {
    if (note.text.empty() || (!joined.empty() && ends_with(joined.back().text, note.text)))
      continue;
    if (!joined.empty() && runs_on(joined.back()) && runs_on(note)) {
      joined.back().text += " " + note.text;
      joined.back().tone = Tone::plain;
    } else {
      joined.emplace_back(note).style = Note::Style::conclusion;
    }
  }
  return joined;
}

}  // namespace pgconc::report
