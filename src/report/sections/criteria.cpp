#include <fmt/core.h>

#include <cmath>

#include "../model/changes.hpp"
#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "changes/change_tables.hpp"
#include "changes/contrast.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/requirements.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

std::string share_of(std::size_t some, std::size_t all, std::string_view noun = "cell") {
  return fmt::format("{} of {}", some, counted(all, noun));
}

/// With the verdicts that the results hold, which an older release may have reached.
Matches baseline_matches(const results::Results& results) {
  Matches matches = analysis::compare_with_baseline(results, results.baseline.value()).matches;
  for (analysis::Match& match : matches) {
    if (const auto& saved = match.subject->against_baseline) match.change = *saved;
  }
  return matches;
}

std::string baseline_name(const results::Results& results) {
  return axis_phrase(results.baseline.value().axis, results.baseline.value().value);
}

void add_baseline(Report& report) {
  const Matrix& matrix = report.matrix;
  const Matches matches = baseline_matches(report.results);
  const bool with_statistics = !report.is_summary;
  Section& section =
      report.add({"Against " + baseline_name(report.results),
                  change_blocks(matches, matrix.axes, {"baseline", ""}, with_statistics)});
  const Cells alone = cells_where(matrix.cells, [](const Cell& cell) {
    return cell.against_baseline && !cell.against_baseline->cell;
  });
  if (!alone.empty()) {
    section.add(Note{"", fmt::format("{}: {}", list_cells(alone, matrix.axes),
                                     alone[0]->against_baseline->remark)});
  }
  if (with_statistics) section.add(Note{"", count_verdicts(matches) + "."});
}

std::vector<Note> baseline_conclusion(const Matrix& matrix) {
  const Matches matches = baseline_matches(matrix.results);
  const std::string& axis = matrix.results.baseline.value().axis;
  const Strings names = differing_axes(matrix.cells, matrix.axes);
  const std::optional<analysis::Gate> gate = analysis::baseline_gate(matrix.results);
  std::vector<Note> notes;
  const LabelValues values = values_of(subjects_of(matches), axis);
  if (values.size() > 2) {
    notes.push_back({"", fmt::format("Against {}: {}.", baseline_name(matrix.results),
                                     count_verdicts(matches))});
    return comparison_conclusion(notes, matches, gate, names);
  }
  for (auto value = values.rbegin(); value != values.rend(); ++value) {
    Matches own;
    std::copy_if(
        matches.begin(), matches.end(), std::back_inserter(own),
        [&](const analysis::Match& match) { return match.subject->condition(axis) == *value; });
    const std::string phrase = axis_phrase(axis, *value);
    const bool is_users =
        plan::axis_named(axis).is(plan::Axis::has_no_option) || contains(phrase, '=');
    notes.push_back(
        {"", describe_contrast(
                 own, {is_users ? phrase : capitalized(phrase), baseline_name(matrix.results),
                       without_axis(names, axis), "", value != values.rbegin()})});
  }
  return comparison_conclusion(notes, matches, gate, names);
}

Cells imprecise_cells(const Matrix& matrix) {
  return cells_where(matrix.cells,
                     [](const Cell& cell) { return cell.precision && !cell.precision->reached; });
}

void add_precision(Report& report) {
  const Matrix& matrix = report.matrix;
  Table table =
      labelled_table("", matrix.axes, {{"runs", true}, {"tps", true}, {"precision", true}});
  for (const Cell* cell : imprecise_cells(matrix)) {
    const std::optional<double> margin = cell->precision->margin;
    add_row(table, *cell, matrix.axes,
            {count_field(cell->runs.size()), throughput_field(cell),
             margin ? text_field("±" + percent_text(*margin)) : number_field(std::nullopt)});
  }
  if (!table.rows.empty()) report.add({"Precision", {std::move(table)}});
}

std::vector<Note> precision_conclusion(const Matrix& matrix) {
  const results::PrecisionGoal& goal = matrix.results.precision.value();
  const std::string target = fmt::format("A precision of ±{:g}%", 100 * goal.margin);
  const std::size_t missed = imprecise_cells(matrix).size();
  if (missed == 0) return {{"", target + " was reached in every cell.", Tone::good}};
  const Cells asked =
      cells_where(matrix.cells, [](const Cell& cell) { return cell.precision.has_value(); });
  return {
      {"",
       fmt::format("{} was not reached in {}, with a cap of {}. Longer runs vary less; "
                   "--max-repetitions raises the cap.",
                   target, share_of(missed, asked.size()), counted(goal.max_repetitions, "run")),
       Tone::bad}};
}

Field mark_field(const results::RequirementResult& mark) {
  if (!mark.measured) return text_field("not measured", Tone::bad);
  const bool is_count = mark.unit.empty() && *mark.measured == std::floor(*mark.measured);
  Field field = number_field(mark.measured);
  if (is_count) field = {with_commas(*mark.measured), mark.measured};
  // One failure in a million is not "0.000%".
  if (*mark.measured > 0 && *mark.measured < 0.001) {
    field = {with_commas(*mark.measured, 7), mark.measured, 7};
  }
  field.text += mark.unit == "ms" ? " ms" : mark.unit;
  if (!mark.ok) {
    field.text.insert(0, "✗ ");
    field.tone = Tone::bad;
  }
  return field;
}

Table marks_table(const Matrix& matrix) {
  Table table = labelled_table("", matrix.axes);
  const Strings& requirements = matrix.results.requirements;
  for (const std::string& requirement : requirements) table.columns.push_back({requirement, true});
  table.columns.push_back({"result"});
  for (const Cell* cell : matrix.cells) {
    if (!cell->compliance) continue;
    const results::Compliance& compliance = *cell->compliance;
    std::vector<Field>& row = add_row(table, *cell, matrix.axes);
    for (const results::RequirementResult& mark : compliance.marks) row.push_back(mark_field(mark));
    row.resize(table.columns.size() - 1);
    const std::string miss =
        compliance.remark.empty() ? "MISS" : "MISS: " + one_line(compliance.remark, 40);
    row.push_back(compliance.ok ? text_field("pass", Tone::good) : text_field(miss, Tone::bad));
  }
  return table;
}

Note pool_note(const analysis::PoolSweep& sweep, const Strings& axes) {
  const std::string subject = describe_shared(sweep.cells, axes);
  if (sweep.smallest_passing == nullptr) return {"", subject + ": no pool passes.", Tone::bad};
  const Cell& smallest = *sweep.smallest_passing;
  const bool by_pooler = sweep.cells.front()->connections == sweep.cells.back()->connections;
  const std::int64_t size = smallest.conditions.integer(plan::pool_size_axis).value_or(0);
  return {"", fmt::format("{}: the smallest pool that passes is {}.", subject,
                          counted(by_pooler ? size : smallest.connections, "connection"))};
}

/// A conclusion names the smallest pool of at most this many sweeps.
constexpr std::size_t most_pools_told = 3;

std::vector<Note> pool_notes(const Matrix& matrix) {
  std::vector<Note> notes;
  for (const analysis::PoolSweep& sweep : analysis::pool_sweeps(matrix.results)) {
    if (sweep.cells.size() > 1) notes.push_back(pool_note(sweep, matrix.axes));
  }
  return notes;
}

void add_requirements(Report& report) {
  Section& section = report.add({"Requirements", {marks_table(report.matrix)}});
  if (std::vector<Note> pools = pool_notes(report.matrix); pools.size() > most_pools_told)
    append(section, std::move(pools));
}

std::vector<Note> requirements_conclusion(const Matrix& matrix) {
  const std::vector<analysis::PoolSweep> sweeps = analysis::pool_sweeps(matrix.results);
  std::vector<Note> notes = pool_notes(matrix);
  const auto missed =
      count_if(sweeps, [](const auto& sweep) { return sweep.smallest_passing == nullptr; });
  std::string where = sweeps.empty() ? ": no cell ran" : "";
  if (sweeps.size() > 1)
    where = " in " + share_of(missed, sweeps.size(), notes.empty() ? "cell" : "sweep");
  if (notes.size() > most_pools_told) notes.clear();
  notes.insert(notes.begin(), analysis::meets_requirements(matrix.results)
                                  ? Note{"", "The requirements are met.", Tone::good}
                                  : Note{"", "REQUIREMENTS MISSED" + where + ".", Tone::bad});
  return notes;
}

}  // namespace

const SectionKind baseline_section =
    alike_in_all_views([](const Matrix& matrix) { return matrix.results.baseline.has_value(); },
                       add_baseline, baseline_conclusion,
                       [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
                         add_change(table, "baseline_", cell.against_baseline);
                       });

const SectionKind precision_section = alike_in_all_views(
    [](const Matrix& matrix) { return matrix.results.precision.has_value(); }, add_precision,
    precision_conclusion,
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      table.number("precision", cell.precision ? cell.precision->margin : std::nullopt);
    });

const SectionKind requirements_section = alike_in_all_views(
    [](const Matrix& matrix) {
      return has_cells(matrix) && !matrix.results.requirements.empty() &&
             !analysis::has_capacity_search(matrix.results);
    },
    add_requirements, requirements_conclusion,
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      table.text("requirements", !cell.compliance ? "" : cell.compliance->ok ? "pass" : "miss");
    });

}  // namespace pgconc::report
