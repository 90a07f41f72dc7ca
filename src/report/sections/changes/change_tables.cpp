#include <fmt/core.h>

#include "../../model/chart_scales.hpp"
#include "comparisons.hpp"
#include "pgconc/results/failures.hpp"

namespace pgconc::report {
namespace {

using analysis::Match;
using results::Verdict;

Field marked_p99_field(const Cell* cell) {
  Field field = p99_field(cell);
  if (field.number && failed_share(*cell) > 0.01) field.text.insert(0, ">");
  return field;
}

/// Its title names what all rows share.
Table table_of(const Matches& matches, const Strings& all_axes, const Sides& sides,
               bool with_statistics) {
  const Strings axes = naming_axes_of(matches, all_axes);
  const bool is_paced = any_of(matches, std::mem_fn(&Match::has_set_pace));
  TableBuilder table(
      describe_shared(subjects_of(matches), without_axes(with_level(all_axes), axes)), axes);
  for (const Match& match : matches) {
    const auto add_sides = [&](const char* measure, Field (*read)(const Cell*), bool optional) {
      table.number(one_line(sides.reference + measure), read(match.reference)).optional = optional;
      table.number(one_line(sides.subject + measure), read(match.subject)).optional = optional;
    };
    table.start_row(*match.subject);
    add_sides(" tps", throughput_field, is_paced);
    if (with_statistics) {
      table.number("ratio", ratio_field(match.change));
      table.number("95% interval", interval_field(match.change));
      table.number("detects", detectable_field(match.change));
      table.text("verdict", verdict_field(match.change));
    } else {
      table.text("throughput", change_field(match.change));
    }
    add_sides(" p99 ms", marked_p99_field, !is_paced);
    table.text("latency", change_field(match.latency));
  }
  return table.finish();
}

std::vector<Note> legend_of(const Matches& matches, bool with_statistics) {
  Strings sentences = {fmt::format("{} marks no clear change.", unclear_mark)};
  const auto say_if = [&](const auto& holds, const std::string& sentence) {
    if (any_of(matches, holds)) sentences.push_back(sentence);
  };
  if (with_statistics) {
    const auto is_tested = [](const Match& match) { return match.change.detectable.has_value(); };
    sentences.emplace_back("A ratio is of throughput, so above 1 is faster.");
    say_if(is_tested, "'detects' is the smallest slowdown that these runs would call slower.");
    if (const std::int64_t tested = count_if(matches, is_tested); tested > 1) {
      sentences.push_back("Verdicts allow for the " + counted(tested, "cell") +
                          " tested together, so an interval that excludes 1 may not suffice.");
    }
  }
  say_if([](const Match& match) { return match.change.verdict == Verdict::too_few_runs; },
         "A verdict takes two runs a side; use --repetitions 5 or more.");
  say_if(std::mem_fn(&Match::has_set_pace),
         "With --rate or --pacing, throughput cannot change until the server falls behind, so "
         "latency decides.");
  const auto is_low = [](const Cell* cell) {
    return starts_with(marked_p99_field(cell).text, ">");
  };
  say_if([&](const Match& match) { return is_low(match.reference) || is_low(match.subject); },
         "> marks a p99 that failures made too low.");
  return small_print(sentences);
}

}  // namespace

std::vector<Block> change_blocks(const Matches& matches, const Strings& axes, const Sides& sides,
                                 bool with_statistics) {
  if (matches.empty()) return {};
  // A label for the level would make a table of tasks too wide.
  const bool is_split = naming_axes_of(matches, axes).size() > 1;
  const auto level_of = [&](const Match& match) {
    return is_split ? match.subject->isolation : "";
  };
  const auto table = [&](const Matches& own) {
    return table_of(own, axes, sides, with_statistics);
  };
  return gathered(
      mapped(grouped_by(matches, level_of), table),
      part_blocks(matches, differing_axes(subjects_of(matches), axes), sides, with_statistics),
      remark_notes(matches, axes), legend_of(matches, with_statistics));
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
    chart.series[0].points.push_back(point_of(measure.field(match.reference)));
    if (auto& point = chart.series[1].points.emplace_back(point_of(measure.field(match.subject))))
      point->remark = clear_words(match);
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
