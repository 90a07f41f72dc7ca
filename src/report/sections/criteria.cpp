#include <fmt/core.h>

#include <cmath>

#include "../model/changes.hpp"
#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/analysis/requirements.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;

std::string share_of(std::size_t some, std::size_t all, std::string_view noun = "cell") {
  return fmt::format("{} of {}", some, counted(static_cast<std::int64_t>(all), noun));
}

Section against_baseline(const Matrix& matrix) {
  const results::Baseline& baseline = matrix.results.baseline.value();
  ChangeTables tables(matrix.axes, "baseline", "", analysis::Pairing::by_round);
  for (const Cell* cell : matrix.cells) {
    if (!cell->against_baseline) continue;
    tables.add(analysis::cell_at(matrix.results, cell->against_baseline->cell), *cell,
               *cell->against_baseline);
  }
  Section section{"Against " + axis_phrase(baseline.axis, baseline.value), tables.blocks()};
  section.blocks.emplace_back(Note{"", tables.count_verdicts() + "."});
  return section;
}

Section precision_reached(const Matrix& matrix) {
  const results::PrecisionGoal& goal = matrix.results.precision.value();
  Table table = labelled_table("", matrix.axes);
  table.columns.insert(table.columns.end(), {{"runs", true}, {"tps", true}, {"precision", true}});
  std::size_t asked = 0;
  for (const Cell* cell : matrix.cells) {
    if (!cell->precision) continue;
    ++asked;
    if (cell->precision->reached) continue;
    const std::optional<double> margin = cell->precision->margin;
    std::vector<Field>& row = table.rows.emplace_back(label_fields(*cell, matrix.axes));
    row.insert(row.end(),
               {count_field(static_cast<std::int64_t>(cell->runs.size())), throughput_field(cell),
                margin ? text_field("±" + percent_text(*margin)) : number_field(std::nullopt)});
  }
  const std::string target = fmt::format("A precision of ±{:g}%", 100 * goal.margin);
  if (table.rows.empty()) {
    return {"Precision", {Note{"", target + " was reached in every cell.", Tone::good}}};
  }
  const Note note{
      "",
      fmt::format("{} was not reached in {}, with a cap of {}. Longer runs vary less; "
                  "--max-repetitions raises the cap.",
                  target, share_of(table.rows.size(), asked), counted(goal.max_repetitions, "run")),
      Tone::bad};
  return {"Precision", {std::move(table), note}};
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
    std::vector<Field>& row = table.rows.emplace_back(label_fields(*cell, matrix.axes));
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
  return {"", fmt::format("{}: the smallest pool that passes is {}.", subject,
                          counted(sweep.smallest_passing->connections, "connection"))};
}

Section requirements_met(const Matrix& matrix) {
  Section section{"Requirements", {marks_table(matrix)}};
  const std::vector<analysis::PoolSweep> sweeps = analysis::pool_sweeps(matrix.results);
  std::size_t missed = 0;
  bool swept = false;
  for (const analysis::PoolSweep& sweep : sweeps) {
    if (sweep.smallest_passing == nullptr) ++missed;
    if (sweep.cells.size() == 1) continue;
    swept = true;
    section.blocks.emplace_back(pool_note(sweep, matrix.axes));
  }
  if (analysis::meets_requirements(matrix.results)) {
    section.blocks.emplace_back(Note{"", "The requirements are met.", Tone::good});
  } else {
    std::string where = sweeps.empty() ? ": no cell ran" : "";
    if (sweeps.size() > 1)
      where = " in " + share_of(missed, sweeps.size(), swept ? "sweep" : "cell");
    section.blocks.emplace_back(Note{"", "REQUIREMENTS MISSED" + where + ".", Tone::bad});
  }
  return section;
}

}  // namespace

const SectionKind baseline_section = alike_in_all_views<against_baseline>(
    [](const Matrix& matrix) { return matrix.results.baseline.has_value(); },
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      add_change(table, "baseline_", cell.against_baseline);
    });

const SectionKind precision_section = alike_in_all_views<precision_reached>(
    [](const Matrix& matrix) { return matrix.results.precision.has_value(); },
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      table.number("precision", cell.precision ? cell.precision->margin : std::nullopt);
    });

const SectionKind requirements_section = alike_in_all_views<requirements_met>(
    [](const Matrix& matrix) { return !matrix.results.requirements.empty(); },
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      table.text("requirements", !cell.compliance ? "" : cell.compliance->ok ? "pass" : "miss");
    });

}  // namespace pgconc::report
