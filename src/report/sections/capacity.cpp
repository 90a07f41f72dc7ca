#include <fmt/core.h>

#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Tuning;

/// The axes in which searches differ, or else the level.
Strings search_axes(const Matrix& matrix) {
  Strings axes = without_axis(without_axis(matrix.axes, plan::phase_axis),
                              matrix.results.tunings.front().setting);
  axes = differing_axes(matrix.cells, axes);
  return axes.empty() ? only_level : axes;
}

std::string subject_of(const Matrix& matrix, const Tuning& tuning) {
  const Cell cell{tuning.conditions};
  return describe_shared({&cell}, search_axes(matrix));
}

std::string load_words(const Tuning& tuning, const plan::AxisValue& load) {
  return replace_all(axis_phrase(tuning.setting, load), plan::to_text(load),
                     value_field(load).text);
}

bool is_of_pool(const Tuning& tuning) {
  return tuning.setting == plan::pool_size_axis;
}

/// Why the search found no limit of the server's; empty if it did.
std::string problem_of(const Tuning& tuning) {
  if (tuning.limit == "above_range") return "the limit is beyond the range";
  if (tuning.limit == "client") return "the limit is pgconc's own, and not the server's";
  if (tuning.limit == "below_range") {
    return is_of_pool(tuning) ? "no pool size that was tried passes"
                              : "even " + load_words(tuning, tuning.low) + " is too much";
  }
  if (tuning.limit == "unconfirmed")
    return "no load passed its fresh runs, so try longer runs or a lower range";
  return tuning.limit.empty() ? "the search was cut short" : "";
}

std::vector<Chart> latency_curve(const Matrix& matrix) {
  const results::Results& results = matrix.results;
  const std::string& axis = results.tunings.front().setting;
  Chart chart{Chart::Kind::lines, "p99 against load, lower is better", axis_title(axis), "p99 ms"};
  const LabelValues loads = values_of(cells_where(matrix.cells, has_runs), axis);
  if (loads.size() < 2) return {};
  for (const plan::AxisValue& load : loads) {
    chart.x.push_back(plan::to_number(load).value_or(0));
    chart.labels.push_back(value_field(load).text);
  }
  for (const Tuning& tuning : results.tunings) {
    if (chart.series.size() == most_lines) break;
    Series& series = chart.series.emplace_back(Series{subject_of(matrix, tuning), {}, true});
    series.points.resize(loads.size());
    for (const Cell* cell : analysis::cells_of_search(results, tuning)) {
      const std::optional<Point> p99 = point_of(p99_field(cell));
      const std::size_t place = position_in(loads, cell->conditions[axis]);
      if (p99 && place < loads.size()) series.points[place] = p99;
    }
    if (const std::optional<double> highest = plan::to_number(tuning.highest))
      chart.marks.push_back({*highest, value_field(tuning.highest).text});
  }
  chart.log_x = true;
  choose_y_scale(chart);
  return {chart};
}

}  // namespace

NoteList capacity_conclusion(const Matrix& matrix) {
  if (!analysis::has_capacity_search(matrix.results)) return {};
  Strings held;
  NoteList notes;
  for (const Tuning& tuning : matrix.results.tunings) {
    const std::string subject = subject_of(matrix, tuning);
    const char* const verb = is_of_pool(tuning) ? " needs" : " holds";
    const char* const bound = tuning.limit == "found" ? ""
                              : is_of_pool(tuning)    ? "at most "
                                                      : "at least ";
    if (tuning.winner) {
      held.push_back(held.empty()
                         ? subject + verb + " " + bound + load_words(tuning, tuning.highest)
                         : subject + " " + bound + value_field(tuning.highest).text);
    }
    if (const std::string problem = problem_of(tuning); !problem.empty())
      notes.push_back({"", fmt::format("For {}, {}.", subject, problem),
                       tuning.winner ? Tone::plain : Tone::bad});
  }
  const Strings& given = matrix.results.requirements;
  const std::string limits = given.empty() ? "the limits" : join(given, " and ");
  if (!held.empty())
    notes.insert(notes.begin(), {"", fmt::format("Within {}, {}.", limits, join(held, "; "))});
  return notes;
}

ChartedTable capacity_lead(const Matrix& matrix) {
  const results::Results& results = matrix.results;
  TableBuilder table("", search_axes(matrix));
  for (const Tuning& tuning : results.tunings) {
    const Cell* const miss = analysis::cell_at(results, tuning.first_miss);
    table.start_row(Cell{tuning.conditions});
    table.number((is_of_pool(tuning) ? "smallest " : "highest ") + axis_title(tuning.setting),
                 tuning.winner ? value_field(tuning.highest) : text_field("none", Tone::bad));
    table.number("p99 ms", p99_field(analysis::cell_at(results, tuning.winner)));
    table.number("missed at",
                 miss != nullptr ? value_field(miss->conditions[tuning.setting]) : Field());
    table.text("what gave way", miss != nullptr ? tuning.gave_way : "");
    table.text("top wait there", miss != nullptr ? top_wait_field(miss->observed) : Field())
        .optional = true;
  }
  return {table.finish(), latency_curve(matrix)};
}

Blocks probe_tables(const Matrix& matrix) {
  Blocks tables;
  for (const Tuning& tuning : filtered(matrix.results.tunings, &Tuning::is_capacity)) {
    TableBuilder table("latency against load: " + subject_of(matrix, tuning));
    for (const Cell* cell : analysis::cells_of_search(matrix.results, tuning)) {
      const bool passes =
          analysis::shortfall_of(*cell, {}).empty() && (!cell->compliance || cell->compliance->ok);
      const char* const pass =
          cell == analysis::cell_at(matrix.results, tuning.winner) ? "confirmed" : "pass";
      table.start_row();
      table.label(axis_title(tuning.setting), value_field(cell->conditions[tuning.setting]))
          .numeric = true;
      table.number("tps", analysis::mean_tps(*cell));
      table.number("p50 ms", figure_of(cell->summary.latency_ms, &results::Percentiles::p50));
      table.number("p99 ms", p99_field(cell));
      table.count("backlog", cell->summary.backlog);
      table.count("runs", cell->runs.size());
      table.text("result", passes ? text_field(pass, Tone::good) : text_field("miss", Tone::bad));
    }
    append(tables, table.blocks());
  }
  return tables;
}

}  // namespace pgconc::report
