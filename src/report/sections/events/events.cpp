// The events of --at, and the commits that failures lost.

#include <fmt/core.h>

#include <functional>

#include "../../model/labels.hpp"
#include "../sections.hpp"
#include "occurrences.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Event;
using results::Phase;
using results::Run;

/// Of the runs that have the figure.
template <typename Read>
Field mean_field(const Occurrences& each, const Read& read) {
  std::vector<double> values;
  for (const Event& event : each.events) {
    if (const std::optional<double> value = read(event)) values.push_back(*value);
  }
  return number_field(figure_of(results::estimate(values), &results::Estimate::mean));
}

Field tps_in(const Occurrences& each, std::optional<Phase> Event::*phase) {
  return mean_field(each, [&](const Event& event) { return figure_of(event.*phase, &Phase::tps); });
}

Field p99_in(const Occurrences& each, std::optional<Phase> Event::*phase) {
  return mean_field(each,
                    [&](const Event& event) { return (event.*phase).value_or(Phase()).p99_ms; });
}

double longest_standstill(const Occurrences& each) {
  return greatest_by(each.events, [](const Event& event) { return event.standstill_ms; })
      ->standstill_ms;
}

std::vector<Occurrences> occurrences_in(const Matrix& matrix) {
  std::vector<Occurrences> all;
  for (const Cell* cell : matrix.cells) {
    const std::size_t first = all.size();
    for (const Run& run : cell->runs) {
      for (std::size_t i = 0; i < run.events.size(); ++i) {
        if (first + i == all.size()) all.push_back({cell});
        all[first + i].events.push_back(run.events[i]);
      }
    }
  }
  return all;
}

/// The events have a column of their own.
Strings label_axes(const Matrix& matrix) {
  Strings axes;
  for (const std::string& axis : differing_axes(matrix.cells, matrix.axes)) {
    if (!starts_with(axis, plan::at_prefix)) axes.push_back(axis);
  }
  return axes;
}

Table event_table(const Matrix& matrix, const std::string& title, const Strings& headers,
                  const std::function<std::vector<Field>(const Occurrences&)>& fields) {
  const Strings axes = label_axes(matrix);
  Table table = labelled_table(title, axes);
  table.columns.push_back({"event"});
  ++table.label_columns;
  for (const std::string& header : headers) table.columns.push_back({header, true});
  for (const Occurrences& each : occurrences_in(matrix)) {
    std::vector<Field>& row = add_row(table, *each.cell, axes);
    row.push_back(text_field(each.name()));
    results::add(row, fields(each));
  }
  return table;
}

Table impact_table(const Matrix& matrix) {
  return event_table(
      matrix, "what each event did",
      {"took ms", "tps before", "tps during", "tps after", "standstill ms", "recovery ms"},
      [](const Occurrences& each) -> std::vector<Field> {
        const bool recovers = all_of(
            each.events, [](const Event& event) { return event.recovery_ms || !event.before; });
        return {mean_field(each, [](const Event& event) { return event.length_ms; }),
                tps_in(each, &Event::before),
                tps_in(each, &Event::during),
                tps_in(each, &Event::after),
                number_field(longest_standstill(each)),
                recovers ? mean_field(each, [](const Event& event) { return event.recovery_ms; })
                         : text_field("not yet", Tone::bad)};
      });
}

Table latency_table(const Matrix& matrix) {
  return event_table(matrix, "latency around each event",
                     {"p99 ms before", "p99 ms during", "p99 ms after"},
                     [](const Occurrences& each) -> std::vector<Field> {
                       return {p99_in(each, &Event::before), p99_in(each, &Event::during),
                               p99_in(each, &Event::after)};
                     });
}

/// Each figure is the worst of any run, but failures are summed.
Table scripts_table(const Matrix& matrix, bool is_brief) {
  constexpr std::size_t most_in_brief = 4;
  const Strings axes = label_axes(matrix);
  Table table = labelled_table(
      "what it did to each script", axes,
      {{"event"}, {"script"}, {"stall ms", true}, {"p99 ms", true}, {"failed", true}});
  table.label_columns += 2;
  for (const Occurrences& each : occurrences_in(matrix)) {
    std::vector<results::Impact> scripts;
    for (const Event& event : each.events) {
      scripts.resize(std::max(scripts.size(), event.scripts.size()));
      for (std::size_t i = 0; i < event.scripts.size(); ++i) {
        const results::Impact& own = event.scripts[i];
        scripts[i] = {own.name, std::max(scripts[i].stall_ms, own.stall_ms),
                      scripts[i].failed + own.failed, std::max(scripts[i].p99_ms, own.p99_ms)};
      }
    }
    sort_by(scripts, [](const results::Impact& script) {
      return std::pair(script.failed == 0, -script.stall_ms);
    });
    if (is_brief) scripts.resize(std::min(scripts.size(), most_in_brief));
    for (const results::Impact& script : scripts) {
      add_row(table, *each.cell, axes,
              {text_field(each.name()), text_field(script.name),
               count_field(static_cast<std::int64_t>(script.stall_ms)), number_field(script.p99_ms),
               count_field(script.failed, script.failed > 0 ? Tone::bad : Tone::plain)});
    }
  }
  return table;
}

/// For each file, the cell in which it blocked the load for longest. The worst file comes first.
std::vector<Occurrences> worst_of_each_script(const Matrix& matrix) {
  std::vector<Occurrences> all = occurrences_in(matrix);
  sort_by(all, [](const Occurrences& each) { return -blocking_ms(each.worst()); });
  std::vector<Occurrences> worst;
  for (const auto& same :
       grouped_by(all, [](const Occurrences& each) { return each.events[0].what; })) {
    if (!same.front().worst().statements.empty()) worst.push_back(same.front());
  }
  return worst;
}

Cells with_ledger(const Matrix& matrix) {
  return cells_where(matrix.cells,
                     [](const Cell& cell) { return cell.summary.lost_commits.has_value(); });
}

/// Counts are sums over the runs, and times the longest.
Table ledger_table(const Matrix& matrix) {
  const Strings axes = differing_axes(with_ledger(matrix), matrix.axes);
  Table table = labelled_table("acknowledged commits that were lost, in all runs", axes);
  for (const char* header :
       {"tps before", "lost", "over ms", "first write ms", "unknown, kept", "unknown, gone"})
    table.columns.push_back({header, true});
  for (const Cell* cell : with_ledger(matrix)) {
    results::Ledger sum;
    std::vector<double> tps;
    bool resumes = true;
    for (const Run& run : cell->runs) {
      const results::Ledger own = run.ledger.value_or(results::Ledger());
      sum.lost += own.lost;
      sum.unknown_committed += own.unknown_committed;
      sum.unknown_absent += own.unknown_absent;
      sum.lost_span_ms = std::max(sum.lost_span_ms, own.lost_span_ms);
      sum.first_write_ms = std::max(sum.first_write_ms, own.first_write_ms);
      resumes = resumes && (run.outages.empty() || own.first_write_ms);
      if (const auto before = run.events.empty() ? std::nullopt : run.events.front().before)
        tps.push_back(before->tps);
    }
    add_row(table, *cell, axes,
            {number_field(figure_of(results::estimate(tps), &results::Estimate::mean)),
             count_field(sum.lost, sum.lost > 0 ? Tone::bad : Tone::good),
             number_field(sum.lost > 0 ? std::optional(sum.lost_span_ms) : std::nullopt),
             resumes ? number_field(sum.first_write_ms) : text_field("none", Tone::bad),
             count_field(sum.unknown_committed), count_field(sum.unknown_absent)});
  }
  return table;
}

std::string subject_of(const Matrix& matrix, const Occurrences& each) {
  const std::string labels = describe_shared({each.cell}, label_axes(matrix));
  return (each.is_failure() ? "a " : "") + each.name() +
         (labels.empty() ? "" : " (" + labels + ")");
}

std::vector<Note> event_notes(const Matrix& matrix) {
  std::vector<Note> notes;
  bool has_failure = false;
  for (const Occurrences& each : occurrences_in(matrix)) {
    has_failure = has_failure || each.is_failure();
    const auto has_error = [](const Event& event) { return event.error.has_value(); };
    const auto failed = std::find_if(each.events.begin(), each.events.end(), has_error);
    // The first lines have the error.
    if (failed == each.events.end() || each.events.size() == 1) continue;
    notes.push_back({"",
                     fmt::format("{} failed in {} of {}: {}.", subject_of(matrix, each),
                                 std::count_if(failed, each.events.end(), has_error),
                                 counted(each.events.size(), "run"), failed->error.value_or("")),
                     Tone::bad});
  }
  if (has_failure) {
    notes.push_back({"Note:",
                     "Killing processes is not a power failure: what the server wrote is still in "
                     "the page cache. So this says nothing of fsync=off, or of your disks.",
                     Tone::muted});
  }
  return notes;
}

void add_events_to(Section& section, const Report& report) {
  const Matrix& matrix = report.matrix;
  const bool has_events = !occurrences_in(matrix).empty();
  if (!with_ledger(matrix).empty()) section.add(ledger_table(matrix));
  if (has_events && (!report.is_summary || with_ledger(matrix).empty()))
    section.add(impact_table(matrix));
  if (has_events && !report.is_summary) section.add(latency_table(matrix));
  if (Table scripts = scripts_table(matrix, report.is_summary);
      !scripts.rows.empty() && (!report.is_summary || with_ledger(matrix).empty()))
    section.add(std::move(scripts));
  for (const Occurrences& each : worst_of_each_script(matrix))
    section.add(statements_table(each.worst(), subject_of(matrix, each), report.is_summary));
  append(section, event_notes(matrix));
}

std::vector<Note> events_conclusion(const Matrix& matrix) {
  std::vector<Note> notes;
  const Cells ledgers = with_ledger(matrix);
  const Cells losers =
      cells_where(ledgers, [](const Cell& cell) { return cell.summary.lost_commits > 0; });
  if (ledgers.size() == 1 && !losers.empty()) {
    notes.push_back({"",
                     counted(losers.front()->summary.lost_commits.value_or(0),
                             "acknowledged commit was", "acknowledged commits were") +
                         " lost.",
                     Tone::bad});
  } else if (!ledgers.empty()) {
    notes.push_back({"", losers.empty() ? "No acknowledged commit was lost."
                                        : fmt::format("Acknowledged commits were lost in {} of {}.",
                                                      losers.size(), count_cells(ledgers))});
  }
  const std::vector<Occurrences> scripts = worst_of_each_script(matrix);
  for (const Occurrences& each : scripts) {
    const std::string verdict = verdict_on(each.worst());
    const std::string labels = describe_shared({each.cell}, label_axes(matrix));
    if (!verdict.empty())
      notes.push_back(
          {scripts.size() > 1 ? "*" : "",
           verdict + (labels.empty() ? "" : " That was the worst cell: " + labels + ".")});
  }
  // The report's first lines tell of those that failed.
  std::vector<Occurrences> all;
  for (const Occurrences& each : occurrences_in(matrix)) {
    const auto ended_well = [](const Event& event) { return !event.error; };
    if (each.worst().statements.empty() && any_of(each.events, ended_well)) all.push_back(each);
  }
  if (all.empty()) return notes;
  const auto [best, worst] = std::minmax_element(
      all.begin(), all.end(),
      [](const auto& a, const auto& b) { return longest_standstill(a) < longest_standstill(b); });
  std::string text =
      fmt::format("With {}, nothing committed for up to {} ms", subject_of(matrix, *worst),
                  with_commas(longest_standstill(*worst)));
  if (best->cell != worst->cell)
    text += fmt::format("; with {}, {} ms", subject_of(matrix, *best),
                        with_commas(longest_standstill(*best)));
  notes.push_back({"", text + "."});
  return notes;
}

void add_to_tables(Report& report) {
  add_events_to(report.tables(), report);
}
void add_own_section(Report& report) {
  add_events_to(report.add("Events"), report);
}

}  // namespace

const SectionKind events_section{
    [](const Matrix& matrix) {
      return !with_ledger(matrix).empty() || !occurrences_in(matrix).empty();
    },
    add_to_tables,
    add_to_tables,
    add_own_section,
    add_own_section,
    nullptr,
    [](TidyTable& table, const results::Results& /*results*/, const Cell& cell) {
      table.count("lost_commits", cell.summary.lost_commits);
      std::optional<double> longest;
      for (const Run& run : cell.runs) {
        for (const Event& event : run.events)
          longest = std::max(longest.value_or(0), event.standstill_ms);
      }
      table.number("standstill_ms", longest);
      table.number("stall_ms", cell.summary.stall_ms);
    },
    nullptr,
    events_conclusion};

}  // namespace pgconc::report
