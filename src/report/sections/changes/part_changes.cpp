#include "part_changes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "../../model/labels.hpp"
#include "../../model/value_formats.hpp"
#include "../script_tables.hpp"

namespace pgconc::report {
namespace {

using analysis::PartMatch;
using results::Verdict;

constexpr std::size_t most_parts_named = 3;
constexpr std::size_t most_part_rows = 8;

template <typename Predicate>
PartMatches parts_where(const Matches& matches, const Predicate& holds) {
  PartMatches found;
  for (const analysis::Match& match : matches)
    std::copy_if(match.parts.begin(), match.parts.end(), std::back_inserter(found), holds);
  return found;
}

/// By the median, unless only the p99 is slower.
bool goes_by_p99(const PartMatch& part) {
  return part.change.verdict != Verdict::slower && part.latency.verdict == Verdict::slower;
}

double part_cost(const PartMatch& part) {
  return 1 / (goes_by_p99(part) ? part.latency : part.change).ratio.value_or(1);
}

Field time_field(const results::Part& part, bool by_p99 = false) {
  return number_field(figure_of(results::percentiles_of(part.latency),
                                by_p99 ? &results::Percentiles::p99 : &results::Percentiles::p50));
}

/// "serializable: ", or nothing.
std::string cell_prefix(const PartMatch& part, const Strings& axes) {
  const std::string cell = describe_shared({part.cell}, axes);
  return cell.empty() ? "" : cell + ": ";
}

Strings first_few(Strings items, std::string_view rest) {
  if (const std::size_t count = items.size(); count > most_parts_named) {
    items.resize(most_parts_named);
    items.push_back(replace_all(rest, "{}", std::to_string(count - most_parts_named)));
  }
  return items;
}

}  // namespace

PartMatches slowed_parts(const Matches& matches) {
  return parts_where(matches, [](const PartMatch& part) {
    return part.has_lost(0.1) || (part.is_script() && goes_by_p99(part));
  });
}

double worst_cost(const PartMatches& parts) {
  double worst = 1;
  for (const PartMatch& part : parts) worst = std::max(worst, part_cost(part));
  return worst;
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
    const double before = time_field(*part.reference, by_p99).number.value_or(0);
    const double after = time_field(*part.subject, by_p99).number.value_or(0);
    sentences.push_back(fmt::format(
        "{}{} is {} slower{}: its {} went from {} to {} ms.", cell_prefix(part, axes), part.name(),
        times_text(part_cost(part)),
        whole != nullptr && worst != nullptr ? ", most of all at " + worst->place : "",
        by_p99 ? "p99" : "median", number_field(before).text, number_field(after).text));
  }
  return join(first_few(sentences, "So are {} more."), " ");
}

std::vector<Note> part_notes(const Matches& matches, const Strings& axes) {
  PartMatches replanned = parts_where(
      matches, [](const PartMatch& part) { return !analysis::describe_new_plan(part).empty(); });
  sort_by(replanned, [](const PartMatch& part) { return -part_cost(part); });
  Strings plans;
  for (const PartMatch& part : replanned)
    add_once(plans, cell_prefix(part, axes) + analysis::describe_new_plan(part));
  Strings rare;
  for (const PartMatch& part : parts_where(matches, std::mem_fn(&PartMatch::is_script))) {
    // With one run a side nothing is judged, and the cell says so.
    if (part.change.remark.empty() || part.cell->runs.size() < 2) continue;
    rare.push_back(cell_prefix(part, axes) + part.script + " " + part.change.remark);
  }
  std::vector<Note> notes;
  if (!plans.empty()) notes.push_back({"Plan:", join(first_few(plans, "And {} more."), " ")});
  if (!rare.empty()) {
    notes.push_back(
        {"Not judged:", join(first_few(rare, "and {} more, which --details lists"), "; ") +
                            ". Use a higher weight, or longer runs."});
  }
  return notes;
}

std::vector<Block> part_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                               bool all) {
  PartMatches parts = parts_where(matches, [&](const PartMatch& part) {
    if (all) return part.change.verdict != Verdict::not_compared;
    return analysis::is_clear(part.change) && std::abs(std::log(part_cost(part))) > 0.1;
  });
  if (parts.empty()) return {};
  Table table = labelled_table("", axes);
  if (!all) sort_by(parts, [](const PartMatch& part) { return -part_cost(part); });
  if (!all && parts.size() > most_part_rows) {
    table.title = fmt::format("the worst {} of {} changes", most_part_rows, parts.size());
    parts.resize(most_part_rows);
  }
  ++table.label_columns;
  table.columns.insert(table.columns.end(), {{"script or statement"},
                                             {one_line(sides.reference + " p50 ms"), true},
                                             {one_line(sides.subject + " p50 ms"), true},
                                             {"change"}});
  if (all) table.columns.insert(table.columns.end(), {{"detects", true, true}, {"p99"}});
  for (const PartMatch& part : parts) {
    const auto words = [](const results::Change& change) {
      Field field = worded_ratio_field(change);
      if (change.verdict == Verdict::too_few_runs) field.text = "not judged";
      field.tone = verdict_field(change).tone;
      return field;
    };
    std::vector<Field>& row = add_row(table, *part.cell, axes,
                                      {part_name_field(*part.subject), time_field(*part.reference),
                                       time_field(*part.subject), words(part.change)});
    if (all) row.insert(row.end(), {detectable_field(part.change), words(part.latency)});
  }
  return {std::move(table)};
}

}  // namespace pgconc::report
