#include <fmt/core.h>

#include "../changes/comparisons.hpp"
#include "../sections.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/results/checks.hpp"
#include "pgconc/results/failures.hpp"

namespace pgconc::report {
namespace {

using analysis::retries_per_commit;
using results::Status;

/// Fewer retries for each commit are no cost to speak of.
constexpr double many_retries = 0.25;

/// " That was at read committed and repeatable read.", if some level is spared.
std::string levels_of(const Cells& some, const Matrix& matrix) {
  const Strings names = level_names(some);
  return names.size() < matrix.levels.size() ? fmt::format(" That was at {}.", join(names, " and "))
                                             : "";
}

/// What makes figures mean less than they seem to, the gravest first.
std::vector<Note> trouble_in(const Matrix& matrix, bool is_summary) {
  std::vector<Note> notes;
  const auto say = [&](std::string_view sentence, const auto& holds) {
    const Cells some = cells_where(matrix.cells, holds);
    if (some.empty()) return false;
    const std::string share = fmt::format("{} of {}", some.size(), count_cells(matrix.cells));
    notes.push_back({"", replace_all(sentence, "{}", share) + levels_of(some, matrix), Tone::bad});
    return true;
  };
  if (!say("A check failed in {}.", std::not_fn(&Cell::checks_pass)))
    say("A check was undecided in {}.", results::has_undecided_check);
  const auto is_unfinished = [](const Cell& cell) {
    return cell.status != Status::ok && cell.status != Status::skipped;
  };
  if (!say("INCOMPLETE: {} did not finish.", is_unfinished) && !matrix.results.complete)
    notes.push_back(incomplete_note);
  results::add(notes, gap_notes(matrix.results, is_summary));
  say("Anomalies damaged the data in {}.",
      [](const Cell& cell) { return cell.summary.anomalies > 0; });
  // A search for capacity overloads the server on purpose.
  if (analysis::has_capacity_search(matrix.results)) return notes;
  say("Over 1% of the transactions failed in {}.", [](const Cell& cell) {
    const auto tells_of_it = [](const results::Gap& gap) { return gap.kind == "errors"; };
    return cell.status == Status::ok && failed_share(cell) > 0.01 &&
           !results::runs_application(cell) && none_of(cell.untested, tells_of_it);
  });
  const auto fell_behind = [](const Cell& cell) {
    return 99 * cell.summary.backlog > cell.summary.ended();
  };
  const auto backlog = sum_of(cells_where(matrix.cells, fell_behind),
                              [](auto* cell) { return cell->summary.backlog; });
  say(fmt::format("The server could not keep up{}: {} never started.",
                  matrix.cells.size() > 1 ? " in {}" : "", counted(backlog, "transaction")),
      fell_behind);
  return notes;
}

/// "3,994 tps", "152 ms", "a p99 of 13.8 ms"
std::string figure_words(const Measure& measure, const Cell& cell) {
  const std::string text = measure.field(&cell).text;
  const std::string number = text.substr(0, text.find(plus_minus));
  const Strings words = split(measure.header, ' ');
  return fmt::format("{}{} {}", words.front() == "p99" ? "a p99 of " : "", number, words.back());
}

std::string describe_only_cell(const Cell& cell) {
  Strings figures;
  for (const Measure* measure : headlines_of({&cell})) {
    if (figures.empty() || (starts_with(measure->header, "p99") && cell.summary.latency_ms))
      figures.push_back(figure_words(*measure, cell));
  }
  const std::int64_t retries = cell.summary.retries;
  return fmt::format("At {}, {} {} {}, with {}.", plan::isolation_words(cell.isolation), cell.task,
                     ends_with(figures.front(), " ms") ? "takes" : "reaches",
                     join(figures, " and "),
                     retries == 0 ? "no retries"
                     : retries_per_commit(cell) < many_retries
                         ? counted(retries, "retry", "retries")
                         : fmt::format("{:.1f} retries per commit", retries_per_commit(cell)));
}

/// With no other level beside it, what a level costs shows in its retries.
std::string describe_retries(const Cells& cells, const Matrix& matrix) {
  const Strings axes = filtered(differing_axes(cells, matrix.row_axes), [](const auto& axis) {
    return plan::axis_named(axis).is(plan::Axis::names_work);
  });
  const std::vector<Cells> tasks = group_by(cells, axes);
  if (matrix.levels.size() > 1 || tasks.size() < 2) return {};
  std::multimap<double, const Cell*, std::greater<>> costly;
  for (const Cells& task : tasks) {
    double most = 0;
    for (const Cell* cell : task) most = std::max(most, retries_per_commit(*cell));
    if (most >= many_retries) costly.emplace(most, task.front());
  }
  if (costly.empty()) return {};
  Strings names;
  for (auto entry = costly.begin(); entry != costly.end() && names.size() < 2; ++entry) {
    names.push_back(fmt::format("{}{:.1f}{} in {}", tasks.size() == cells.size() ? "" : "up to ",
                                entry->first, names.empty() ? " per commit" : "",
                                describe_shared({entry->second}, axes)));
  }
  return fmt::format("{} costs retries in {} of {} {}: {}.", capitalized(matrix.levels[0].name),
                     costly.size(), tasks.size(), axes.size() > 1 ? "cases" : "tasks",
                     join(names, axes.size() > 1 ? "; " : ", "));
}

/// pgconc retries after a conflict, and most applications do not.
std::string describe_without_retries(const Matrix& matrix) {
  for (const Level& level : matrix.levels) {
    if (level.cells.size() != 1 || results::runs_application(*level.cells[0])) return {};
    // Results of an earlier release lack the count.
    if (level.cells[0]->summary.retries > 0 && level.cells[0]->summary.conflicted == 0) return {};
  }
  if (!any_cell(matrix.cells, [](auto& cell) { return cell.summary.conflicted > 0; })) return {};
  const auto share_at = [](const Level& level) -> std::string {
    const results::Summary& own = level.cells[0]->summary;
    if (own.ended() == 0) return {};
    return own.conflicted > 0 ? percent_text(fraction(own.conflicted, own.ended())) : "none";
  };
  return "Without retries, " +
         shares_by_level(matrix, " of the transactions would fail", share_at) + ".";
}

/// It says what was measured, and claims no clear difference.
std::string describe_range(const Cells& cells, const Matrix& matrix, bool best_only) {
  const Measure& measure = deciding_measure(cells);
  const double sign = is_a_time(measure) ? -1 : 1;
  const auto [worst, best] =
      std::minmax_element(cells.begin(), cells.end(), [&](const Cell* a, const Cell* b) {
        return sign * measure.field(a).number.value_or(0) <
               sign * measure.field(b).number.value_or(0);
      });
  const Strings axes = differing_axes(cells, matrix.axes);
  const auto words = [&](const Cell* cell) {
    return fmt::format("{} ({})", figure_words(measure, *cell), describe_shared({cell}, axes));
  };
  if (best_only) return fmt::format("The best result is {}.", words(*best));
  return fmt::format("Results range from {} to {}.", words(*best), words(*worst));
}

/// For when the user has asked no particular question.
std::string describe_speed(const Report& report, bool levels_are_told) {
  const Matrix& matrix = report.matrix;
  const Cells sound = cells_where(matrix.cells, [](const Cell& cell) {
    return has_runs(cell) && cell.status != Status::failed && analysis::unsound(cell).empty();
  });
  if (sound.empty()) return {};
  if (sound.size() == 1) return levels_are_told ? "" : describe_only_cell(*sound.front());
  if (!levels_are_told) {
    const std::string retries = describe_retries(sound, matrix);
    return retries.empty() ? describe_range(sound, matrix, false) : retries;
  }
  // More threads do more work in a run by count, so its shortest time is no best result.
  const bool is_one_sweep = !matrix.sweep.empty() && group_by(sound, matrix.row_axes).size() == 1 &&
                            sound.front()->duration_ms;
  return is_one_sweep ? describe_range(sound, matrix, true) : "";
}

}  // namespace

NoteList conclusion_of(const Report& report, bool is_brief) {
  const Matrix& matrix = report.matrix;
  NoteList notes = trouble_in(matrix, is_brief);
  const std::size_t troubles = notes.size();
  // What an event did explains the rest, so it comes first, unless the figures are in doubt.
  const bool is_in_doubt = !matrix.results.complete || any_cell(matrix.cells, [](const Cell& cell) {
    return !cell.untested.empty() || !cell.checks_pass();
  });
  const NoteList events = events_conclusion(matrix);
  notes.insert(is_in_doubt ? notes.end() : notes.begin(), events.begin(), events.end());
  for (const auto answer :
       {largest_sizes, tuning_conclusion, capacity_conclusion, baseline_conclusion,
        precision_conclusion, requirements_conclusion, application_conclusion})
    append(notes, answer(matrix));
  const bool is_answered = notes.size() > troubles;
  if (const std::string busy = analysis::describe_busy_machine(matrix.results); !busy.empty()) {
    // Only the verdict of a comparison comes before it.
    const auto place = matrix.results.baseline && is_answered ? troubles + 1 : troubles;
    notes.insert(notes.begin() + static_cast<std::ptrdiff_t>(place), {"Warning:", busy});
  }
  const NoteList levels =
      analysis::has_capacity_search(matrix.results) ? NoteList() : report.ratios.conclusion();
  results::add(notes, levels);
  if (!is_answered) notes.push_back({"", describe_speed(report, !levels.empty())});
  notes.push_back({"", describe_without_retries(matrix)});
  const Cells checked =
      cells_where(matrix.cells, [](const Cell& cell) { return !cell.checks.empty(); });
  const auto is_doubtful = [](const Cell& cell) {
    return !cell.checks_pass() || results::has_undecided_check(cell);
  };
  if (!checked.empty() && !any_cell(checked, is_doubtful))
    notes.push_back({"", "Every check passed.", Tone::good});
  return as_conclusion(notes);
}

}  // namespace pgconc::report
