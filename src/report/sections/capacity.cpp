#include <fmt/core.h>

#include "../model/chart_scales.hpp"
#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"
#include "waits.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Tuning;

/// The axes in which searches differ, or else the level.
Strings search_axes(const Matrix& matrix) {
  Strings axes = without_axis(without_axis(matrix.axes, plan::phase_axis),
                              matrix.results.tunings.front().setting);
  axes = differing_axes(matrix.cells, axes);
  return axes.empty() ? Strings{std::string(plan::isolation_axis)} : axes;
}

Cell as_cell(const Tuning& tuning) {
  Cell cell;
  cell.conditions = tuning.conditions;
  return cell;
}

std::string subject_of(const Matrix& matrix, const Tuning& tuning) {
  const Cell cell = as_cell(tuning);
  return describe_shared({&cell}, search_axes(matrix));
}

std::string load_words(const Tuning& tuning, const plan::AxisValue& load) {
  return replace_all(axis_phrase(tuning.setting, load), plan::to_text(load),
                     value_field(load).text);
}

bool is_of_pool(const Tuning& tuning) {
  return tuning.setting == plan::pool_size_axis;
}

std::vector<Note> capacity_conclusion(const Matrix& matrix) {
  Strings held;
  std::vector<Note> notes;
  for (const Tuning& tuning : matrix.results.tunings) {
    const std::string subject = subject_of(matrix, tuning);
    if (tuning.winner) {
      const bool is_bound = tuning.limit != "found";
      held.push_back(fmt::format(
          "{}{} {}{}", subject,
          !held.empty()        ? ""
          : is_of_pool(tuning) ? " needs"
                               : " holds",
          !is_bound            ? ""
          : is_of_pool(tuning) ? "at most "
                               : "at least ",
          held.empty() ? load_words(tuning, tuning.highest) : value_field(tuning.highest).text));
    }
    const std::string problem =
        tuning.limit == "above_range" ? "the limit is beyond the range"
        : tuning.limit == "client"    ? "the limit is pgconc's own, and not the server's"
        : tuning.limit == "below_range" && is_of_pool(tuning) ? "no pool size that was tried passes"
        : tuning.limit == "below_range" ? "even " + load_words(tuning, tuning.low) + " is too much"
        : tuning.limit == "unconfirmed"
            ? "no load passed its fresh runs, so try longer runs or a lower range"
        : tuning.limit.empty() ? "the search was cut short"
                               : "";
    if (!problem.empty())
      notes.push_back({"", fmt::format("For {}, {}.", subject, problem),
                       tuning.winner ? Tone::plain : Tone::bad});
  }
  const Strings& limits = matrix.results.requirements;
  if (!held.empty()) {
    notes.insert(notes.begin(), {"", fmt::format("{}, {}.",
                                                 limits.empty() ? "Within the limits"
                                                                : "Within " + join(limits, " and "),
                                                 join(held, "; "))});
  }
  return notes;
}

Chart latency_curve(const Matrix& matrix) {
  const results::Results& results = matrix.results;
  const std::string& axis = results.tunings.front().setting;
  Chart chart{Chart::Kind::lines, "p99 against load, lower is better", axis_title(axis), "p99 ms"};
  const LabelValues loads = values_of(
      cells_where(matrix.cells, [](const Cell& cell) { return !cell.runs.empty(); }), axis);
  for (const plan::AxisValue& load : loads) {
    chart.x.push_back(plan::to_number(load).value_or(0));
    chart.labels.push_back(value_field(load).text);
  }
  for (const Tuning& tuning : results.tunings) {
    if (chart.series.size() == most_lines) break;
    Series& series = chart.series.emplace_back(Series{subject_of(matrix, tuning)});
    series.points.resize(loads.size());
    series.joins_gaps = true;
    for (const Cell* cell : analysis::cells_of_search(results, tuning)) {
      const std::optional<double> p99 = p99_field(cell).number;
      const auto place = std::find(loads.begin(), loads.end(), cell->conditions[axis]);
      if (p99 && place != loads.end()) series.points[place - loads.begin()] = Point{*p99};
    }
    if (const std::optional<double> highest = plan::to_number(tuning.highest))
      chart.marks.push_back({*highest, value_field(tuning.highest).text});
  }
  chart.log_x = true;
  choose_y_scale(chart);
  return chart;
}

ChartedTable capacity_lead(const Matrix& matrix) {
  const results::Results& results = matrix.results;
  const Strings axes = search_axes(matrix);
  Table table = labelled_table("", axes,
                               {{(is_of_pool(results.tunings.front()) ? "smallest " : "highest ") +
                                     axis_title(results.tunings.front().setting),
                                 true},
                                {"p99 ms", true},
                                {"missed at", true},
                                {"what gave way"},
                                {"top wait there", false, true}});
  for (const Tuning& tuning : results.tunings) {
    const Cell* const miss = analysis::cell_at(results, tuning.first_miss);
    std::vector<Field>& row =
        add_row(table, as_cell(tuning), axes,
                {tuning.winner ? value_field(tuning.highest) : text_field("none", Tone::bad),
                 p99_field(analysis::cell_at(results, tuning.winner))});
    if (miss != nullptr)
      row.insert(row.end(), {value_field(miss->conditions[tuning.setting]),
                             text_field(tuning.gave_way), top_wait_field(miss->observed)});
    row.resize(table.columns.size());
  }
  Chart curve = latency_curve(matrix);
  return {std::move(table),
          curve.labels.size() > 1 ? std::vector{std::move(curve)} : std::vector<Chart>()};
}

Table probes_table(const Matrix& matrix, const Tuning& tuning) {
  Table table{"latency against load: " + subject_of(matrix, tuning),
              {{axis_title(tuning.setting), true},
               {"tps", true},
               {"p50 ms", true},
               {"p99 ms", true},
               {"backlog", true},
               {"runs", true},
               {"result"}}};
  for (const Cell* cell : analysis::cells_of_search(matrix.results, tuning)) {
    const bool passes =
        analysis::shortfall_of(*cell, {}).empty() && (!cell->compliance || cell->compliance->ok);
    table.rows.push_back(
        {value_field(cell->conditions[tuning.setting]),
         number_field(figure_of(cell->summary.tps, &results::Estimate::mean)),
         number_field(figure_of(cell->summary.latency_ms, &results::Percentiles::p50)),
         p99_field(cell), count_field(cell->summary.backlog), count_field(cell->runs.size()),
         !passes ? text_field("miss", Tone::bad)
                 : text_field(cell == analysis::cell_at(matrix.results, tuning.winner) ? "confirmed"
                                                                                       : "pass",
                              Tone::good)});
  }
  return table;
}

void add_probes(Report& report, Section& section) {
  for (const Tuning& tuning : report.matrix.results.tunings)
    section.add(probes_table(report.matrix, tuning));
}

}  // namespace

const SectionKind capacity_section{
    [](const Matrix& matrix) { return analysis::has_capacity_search(matrix.results); },
    [](Report& report) {
      if (report.matrix.results.tunings.size() == 1) add_probes(report, report.tables());
    },
    [](Report& report) {
      report.tables().add(capacity_lead(report.matrix).table);
      add_probes(report, report.tables());
    },
    [](Report& report) { add_probes(report, report.add("Probes")); },
    [](Report& report) { add_probes(report, report.add("Probes")); },
    nullptr,
    nullptr,
    nullptr,
    capacity_conclusion,
    capacity_lead};

}  // namespace pgconc::report
