#include <fmt/core.h>

#include <cmath>

#include "changes/comparisons.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

/// A conclusion names the smallest pool of at most this many sweeps.
constexpr std::size_t most_pools_told = 3;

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

Section baseline_section(const Matrix& matrix, bool is_brief) {
  if (!matrix.results.baseline) return {};
  const Matches matches = baseline_matches(matrix.results);
  Section section{"Against " + baseline_name(matrix.results),
                  change_blocks(matches, matrix.axes, {"baseline", ""}, !is_brief)};
  const Cells alone = cells_where(matrix.cells, [](const Cell& cell) {
    return cell.against_baseline && !cell.against_baseline->cell;
  });
  if (!alone.empty())
    section.add(
        Note{"", list_cells(alone, matrix.axes) + ": " + alone[0]->against_baseline->remark});
  if (!is_brief) section.add(Note{"", count_verdicts(matches) + "."});
  return section;
}

Cells imprecise_cells(const Matrix& matrix) {
  return cells_where(matrix.cells,
                     [](auto& cell) { return cell.precision && !cell.precision->reached; });
}

Blocks precision_table(const Matrix& matrix) {
  TableBuilder table("", matrix.axes);
  for (const Cell* cell : imprecise_cells(matrix)) {
    const std::optional<double> margin = cell->precision->margin;
    table.start_row(*cell);
    table.count("runs", cell->runs.size());
    table.number("tps", throughput_field(cell));
    table.number("precision", margin ? text_field("±" + percent_text(*margin)) : number_field({}));
  }
  return table.blocks();
}

Field mark_field(const results::RequirementResult& mark) {
  if (!mark.measured) return text_field("not measured", Tone::bad);
  const double value = *mark.measured;
  const bool is_count = mark.unit.empty() && value == std::floor(value);
  // One failure in a million is not "0.000%".
  const int decimals = is_count ? 0 : value > 0 && value < 0.001 ? 7 : decimals_for(value);
  return {(mark.ok ? "" : "✗ ") + with_commas(value, decimals) +
              (mark.unit == "ms" ? " ms" : mark.unit),
          value, decimals, mark.ok ? Tone::plain : Tone::bad};
}

Blocks marks_table(const Matrix& matrix) {
  const Strings& requirements = matrix.results.requirements;
  TableBuilder table("", matrix.axes);
  for (const Cell* cell : matrix.cells) {
    if (!cell->compliance) continue;
    const auto& [ok, remark, marks] = *cell->compliance;
    table.start_row(*cell);
    for (std::size_t i = 0; i < requirements.size(); ++i)
      table.number(requirements[i], i < marks.size() ? mark_field(marks[i]) : Field());
    const std::string miss = join_given({"MISS", one_line(remark, 40)}, ": ");
    table.text("result", ok ? text_field("pass", Tone::good) : text_field(miss, Tone::bad));
  }
  return table.blocks();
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

NoteList pool_notes(const Matrix& matrix) {
  NoteList notes;
  for (const analysis::PoolSweep& sweep : analysis::pool_sweeps(matrix.results)) {
    if (sweep.cells.size() > 1) notes.push_back(pool_note(sweep, matrix.axes));
  }
  return notes;
}

/// A search for capacity has its own answer to them.
bool tells_requirements(const Matrix& matrix) {
  return !matrix.results.requirements.empty() && !analysis::has_capacity_search(matrix.results);
}

}  // namespace

std::vector<Section> criteria_sections(const Matrix& matrix, bool is_brief) {
  std::vector<Section> sections = {baseline_section(matrix, is_brief),
                                   {"Precision", precision_table(matrix)}};
  if (!tells_requirements(matrix)) return sections;
  const NoteList pools = pool_notes(matrix);
  sections.push_back(
      {"Requirements",
       gathered(marks_table(matrix), pools.size() > most_pools_told ? pools : NoteList())});
  return sections;
}

NoteList baseline_conclusion(const Matrix& matrix) {
  if (!matrix.results.baseline) return {};
  const Matches matches = baseline_matches(matrix.results);
  const std::string& axis = matrix.results.baseline->axis;
  const std::string reference = baseline_name(matrix.results);
  const Strings names = differing_axes(matrix.cells, matrix.axes);
  const LabelValues values = values_of(subjects_of(matches), axis);
  NoteList notes;
  if (values.size() > 2)
    notes.push_back({"", fmt::format("Against {}: {}.", reference, count_verdicts(matches))});
  for (auto value = values.rbegin(); values.size() <= 2 && value != values.rend(); ++value) {
    const Matches own =
        filtered(matches, [&](auto& match) { return match.subject->condition(axis) == *value; });
    const std::string phrase = axis_phrase(axis, *value);
    const bool is_users =
        plan::axis_named(axis).is(plan::Axis::has_no_option) || contains(phrase, '=');
    const Contrast contrast{is_users ? phrase : capitalized(phrase), reference,
                            without_axis(names, axis), "", !notes.empty()};
    notes.push_back({"", describe_contrast(own, contrast)});
  }
  return comparison_conclusion(notes, matches, analysis::baseline_gate(matrix.results), names);
}

NoteList precision_conclusion(const Matrix& matrix) {
  const std::optional<results::PrecisionGoal>& goal = matrix.results.precision;
  if (!goal) return {};
  const std::string target = fmt::format("A precision of ±{:g}%", 100 * goal->margin);
  const std::size_t missed = imprecise_cells(matrix).size();
  if (missed == 0) return {{"", target + " was reached in every cell.", Tone::good}};
  const Cells asked =
      filtered(matrix.cells, [](auto* cell) { return cell->precision.has_value(); });
  const std::string text = fmt::format(
      "{} was not reached in {} of {}, with a cap of {}. Longer runs vary less; --max-repetitions "
      "raises the cap.",
      target, missed, count_cells(asked), counted(goal->max_repetitions, "run"));
  return {{"", text, Tone::bad}};
}

NoteList requirements_conclusion(const Matrix& matrix) {
  if (!tells_requirements(matrix)) return {};
  const std::vector<analysis::PoolSweep> sweeps = analysis::pool_sweeps(matrix.results);
  NoteList notes = pool_notes(matrix);
  const auto missed = count_if(sweeps, std::not_fn(&analysis::PoolSweep::smallest_passing));
  std::string where = sweeps.empty() ? ": no cell ran" : "";
  if (sweeps.size() > 1)
    where = fmt::format(" in {} of {}", missed,
                        counted(sweeps.size(), notes.empty() ? "cell" : "sweep"));
  if (notes.size() > most_pools_told) notes.clear();
  notes.insert(notes.begin(), analysis::meets_requirements(matrix.results)
                                  ? Note{"", "The requirements are met.", Tone::good}
                                  : Note{"", "REQUIREMENTS MISSED" + where + ".", Tone::bad});
  return notes;
}

}  // namespace pgconc::report
