#include "change_tables.hpp"

#include <fmt/core.h>

#include <map>

#include "../../model/chart_scales.hpp"
#include "../../model/labels.hpp"
#include "../../model/measures.hpp"
#include "../../model/value_formats.hpp"
#include "part_changes.hpp"
#include "pgconc/results/failures.hpp"

namespace pgconc::report {
namespace {

using analysis::Match;
using results::Cell;
using results::Change;
using results::Verdict;

Field marked_p99_field(const Cell* cell) {
  Field field = p99_field(cell);
  if (field.number && failed_share(*cell) > 0.01) field.text.insert(0, ">");
  return field;
}

Field change_field(const Change& change) {
  Field field = worded_ratio_field(change);
  field.tone = verdict_field(change).tone;
  return field;
}

bool any_has_set_pace(const Matches& matches) {
  return any_of(matches, [](const Match& match) { return match.has_set_pace(); });
}

/// Its title names what all rows share.
Table table_of(const Matches& matches, Strings all_axes, const Sides& sides, bool with_statistics) {
  Strings axes = naming_axes_of(matches, all_axes);
  add_once(all_axes, std::string(plan::isolation_axis));
  for (const std::string& axis : axes) all_axes = without_axis(all_axes, axis);
  Table table = labelled_table(describe_shared(subjects_of(matches), all_axes), axes);
  const bool is_paced = any_has_set_pace(matches);
  const auto add_sides = [&](std::string_view measure, bool optional) {
    for (const std::string& side : {sides.reference, sides.subject})
      table.columns.push_back({one_line(side + " " + std::string(measure)), true, optional});
  };
  add_sides("tps", is_paced);
  if (with_statistics) {
    table.columns.insert(table.columns.end(),
                         {{"ratio", true}, {"95% interval", true}, {"detects", true}});
  }
  table.columns.push_back({with_statistics ? "verdict" : "throughput"});
  add_sides("p99 ms", !is_paced);
  table.columns.push_back({"latency"});
  for (const Match& match : matches) {
    const Change& change = match.change;
    std::vector<Field>& row =
        add_row(table, *match.subject, axes,
                {throughput_field(match.reference), throughput_field(match.subject)});
    if (with_statistics)
      row.insert(row.end(),
                 {ratio_field(change), interval_field(change), detectable_field(change)});
    row.insert(row.end(), {with_statistics ? verdict_field(change) : change_field(change),
                           marked_p99_field(match.reference), marked_p99_field(match.subject),
                           change_field(match.latency)});
  }
  return table;
}

Note legend_of(const Matches& matches, bool with_statistics) {
  Strings sentences = {fmt::format("{} marks no clear change.", unclear_mark)};
  const auto say_if = [&](bool holds, const std::string& sentence) {
    if (holds) sentences.push_back(sentence);
  };
  const std::int64_t tested =
      count_if(matches, [](const Match& match) { return match.change.detectable.has_value(); });
  say_if(with_statistics, "A ratio is of throughput, so above 1 is faster.");
  say_if(with_statistics && tested > 0,
         "'detects' is the smallest slowdown that these runs would call slower.");
  say_if(with_statistics && tested > 1, fmt::format("Verdicts allow for the {} tested together, so "
                                                    "an interval that excludes 1 may not suffice.",
                                                    counted(tested, "cell")));
  say_if(any_of(matches,
                [](const Match& match) { return match.change.verdict == Verdict::too_few_runs; }),
         "A verdict takes two runs a side; use --repetitions 5 or more.");
  say_if(any_has_set_pace(matches),
         "With --rate or --pacing, throughput cannot change until the server falls behind, so "
         "latency decides.");
  say_if(any_of(matches,
                [](const Match& match) {
                  return starts_with(marked_p99_field(match.reference).text, ">") ||
                         starts_with(marked_p99_field(match.subject).text, ">");
                }),
         "> marks a p99 that failures made too low.");
  return {"", join(sentences, " "), Tone::muted};
}

}  // namespace

std::vector<Block> change_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                                 bool with_statistics) {
  if (matches.empty()) return {};
  // A label for the level would make a table of tasks too wide.
  const bool is_split = naming_axes_of(matches, axes).size() > 1;
  Strings levels;
  std::map<std::string, Matches> by_level;
  for (const Match& match : matches) {
    const std::string level = is_split ? match.subject->isolation : "";
    add_once(levels, level);
    by_level[level].push_back(match);
  }
  std::vector<Block> blocks;
  for (const std::string& level : levels)
    blocks.emplace_back(table_of(by_level[level], axes, sides, with_statistics));
  results::add(blocks, part_blocks(matches, differing_axes(subjects_of(matches), axes), sides,
                                   with_statistics));
  for (Note& note : remark_notes(matches, axes)) blocks.emplace_back(std::move(note));
  blocks.emplace_back(legend_of(matches, with_statistics));
  return blocks;
}

std::vector<Chart> change_charts(Matches matches, const Strings& axes, const Sides& sides) {
  sort_by(matches, [](const Match& each) { return -cost_of(each); });
  const std::size_t all = matches.size();
  matches.resize(std::min(all, most_bar_groups / 2));
  if (matches.empty()) return {};
  const Measure& measure = deciding_measure(subjects_of(matches));
  Chart chart{Chart::Kind::bars, title_with_direction(measure), "", std::string(measure.header)};
  if (all > matches.size()) chart.title += fmt::format(", {} of {} cells", matches.size(), all);
  chart.series = {{sides.reference}, {sides.subject.empty() ? "compared" : sides.subject}};
  for (const Match& match : matches) {
    chart.labels.push_back(describe_shared({match.subject}, axes));
    for (const bool is_subject : {false, true}) {
      const Field field = measure.field(is_subject ? match.subject : match.reference);
      std::optional<Point>& point = chart.series[is_subject ? 1 : 0].points.emplace_back();
      if (field.number) point = {*field.number, field.ci95, is_subject ? clear_words(match) : ""};
    }
  }
  return is_worth_drawing(chart) ? std::vector{std::move(chart)} : std::vector<Chart>();
}

std::string count_verdicts(const Matches& matches) {
  std::map<Verdict, std::int64_t> counts;
  for (const Match& match : matches) ++counts[deciding_change(match).verdict];
  Strings parts;
  for (const auto& [verdict, count] : counts) {
    const bool is_noun = verdict == Verdict::no_clear_change || verdict == Verdict::too_few_runs;
    parts.push_back(fmt::format("{} {}{}", counted(count, "cell"), is_noun ? "with " : "",
                                verdict_words(verdict)));
  }
  return join(parts, ", ");
}

}  // namespace pgconc::report
