#include <fmt/core.h>

#include <cmath>

#include "../sections.hpp"
#include "comparisons.hpp"

namespace pgconc::report {
namespace {

using analysis::PartMatch;
using results::Verdict;

constexpr std::size_t most_parts_named = 3;
constexpr std::size_t most_part_rows = 8;

template <typename Predicate>
PartMatches parts_where(const Matches& matches, const Predicate& holds) {
  PartMatches found;
  for (const analysis::Match& match : matches) append(found, filtered(match.parts, holds));
  return found;
}

/// By the median, unless only the p99 is slower.
bool goes_by_p99(const PartMatch& part) {
  return part.change.verdict != Verdict::slower && part.latency.verdict == Verdict::slower;
}

Field time_field(const results::Part& part, bool by_p99 = false) {
  return number_field(figure_of(results::percentiles_of(part.latency),
                                by_p99 ? &results::Percentiles::p99 : &results::Percentiles::p50));
}

Field part_change_field(const results::Change& change) {
  Field field = change_field(change);
  if (change.verdict == Verdict::too_few_runs) field.text = "not judged";
  return field;
}

}  // namespace

PartMatches slowed_parts(const Matches& matches) {
  return parts_where(matches, [](const PartMatch& part) {
    return part.has_lost(0.1) || (part.is_script() && goes_by_p99(part));
  });
}

double part_cost(const PartMatch& part) {
  return 1 / (goes_by_p99(part) ? part.latency : part.change).ratio.value_or(1);
}

std::string describe_slowed(PartMatches parts, const Strings& axes) {
  sort_by(parts, [](const PartMatch& part) { return -part_cost(part); });
  Strings sentences;
  for (const PartMatches& script :
       grouped_by(parts, [](const PartMatch& part) { return std::pair(part.cell, part.script); })) {
    const PartMatch* const whole = first_where(script, std::mem_fn(&PartMatch::is_script));
    const PartMatch* const worst = first_where(script, std::not_fn(&PartMatch::is_script));
    const PartMatch& part = whole != nullptr ? *whole : script.front();
    const bool by_p99 = goes_by_p99(part);
    const std::string sentence =
        fmt::format("{} is {} slower{}: its {} went from {} to {} ms.", part.name(),
                    times_text(part_cost(part)),
                    whole != nullptr && worst != nullptr ? ", most of all at " + worst->place : "",
                    by_p99 ? "p99" : "median", time_field(*part.reference, by_p99).text,
                    time_field(*part.subject, by_p99).text);
    sentences.push_back(said_of(*part.cell, axes, sentence));
  }
  return join(first_few(sentences, most_parts_named, "So are {} more."), " ");
}

std::vector<Note> part_notes(const Matches& matches, const Strings& axes) {
  PartMatches replanned = parts_where(
      matches, [](const PartMatch& part) { return !analysis::describe_new_plan(part).empty(); });
  sort_by(replanned, [](const PartMatch& part) { return -part_cost(part); });
  Strings plans;
  for (const PartMatches& alike : grouped_by(replanned, analysis::describe_new_plan)) {
    // What holds for every cell is said once.
    const Strings names = alike.size() == matches.size() ? Strings() : axes;
    for (const PartMatch& part : alike)
      add_once(plans, said_of(*part.cell, names, analysis::describe_new_plan(part)));
  }
  Strings rare;
  for (const PartMatch& part : parts_where(matches, std::mem_fn(&PartMatch::is_script))) {
    // With one run a side nothing is judged, and the cell says so.
    if (part.change.remark.empty() || part.cell->runs.size() < 2) continue;
    rare.push_back(said_of(*part.cell, axes, part.script + " " + part.change.remark));
  }
  plans = first_few(plans, most_parts_named, "And {} more.");
  rare = first_few(rare, most_parts_named, "and {} more, which --details lists");
  NoteList notes;
  if (!plans.empty()) notes.push_back({"Plan:", join(plans, " ")});
  if (!rare.empty())
    notes.push_back({"Not judged:", join(rare, "; ") + ". Use a higher weight, or longer runs."});
  return notes;
}

std::vector<Block> part_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                               bool all) {
  PartMatches parts = parts_where(matches, [&](const PartMatch& part) {
    if (all) return part.change.verdict != Verdict::not_compared;
    return analysis::is_clear(part.change) && std::abs(std::log(part_cost(part))) > 0.1;
  });
  if (!all) sort_by(parts, [](const PartMatch& part) { return -part_cost(part); });
  const bool is_cut = !all && parts.size() > most_part_rows;
  TableBuilder table(
      is_cut ? fmt::format("the worst {} of {} changes", most_part_rows, parts.size()) : "", axes);
  if (is_cut) parts.resize(most_part_rows);
  for (const PartMatch& part : parts) {
    table.start_row(*part.cell);
    table.label("script or statement", part_name_field(*part.subject));
    table.number(one_line(sides.reference + " p50 ms"), time_field(*part.reference));
    table.number(one_line(sides.subject + " p50 ms"), time_field(*part.subject));
    table.text("change", part_change_field(part.change));
    if (!all) continue;
    table.number("detects", detectable_field(part.change)).optional = true;
    table.text("p99", part_change_field(part.latency));
  }
  return table.blocks();
}

}  // namespace pgconc::report
