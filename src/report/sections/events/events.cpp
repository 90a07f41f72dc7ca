// The events of --at, and the commits that failures lost.

#include <fmt/core.h>

#include <filesystem>
#include <functional>

#include "../../model/labels.hpp"
#include "../sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Event;
using results::Phase;
using results::Run;

/// One event of a cell, in each of its runs.
struct Occurrences {
  const Cell* cell;
  std::vector<Event> events;

  std::string name() const { return std::filesystem::path(events.front().what).filename(); }
  bool is_failure() const { return plan::PlannedEvent{{}, events.front().what}.is_failure(); }

  /// Of the runs that have the figure.
  template <typename Read>
  std::optional<double> mean(const Read& read) const {
    std::vector<double> values;
    for (const Event& event : events) {
      if (const std::optional<double> value = read(event)) values.push_back(*value);
    }
    return figure_of(results::estimate(values), &results::Estimate::mean);
  }
  std::optional<double> tps(std::optional<Phase> Event::*phase) const {
    return mean([&](const Event& event) { return figure_of(event.*phase, &Phase::tps); });
  }
  std::optional<double> p99(std::optional<Phase> Event::*phase) const {
    return mean(
        [&](const Event& event) { return event.*phase ? (event.*phase)->p99_ms : std::nullopt; });
  }
  double longest_standstill() const {
    double longest = 0;
    for (const Event& event : events) longest = std::max(longest, event.standstill_ms);
    return longest;
  }
};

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
        return {number_field(each.mean([](const Event& event) { return event.length_ms; })),
                number_field(each.tps(&Event::before)),
                number_field(each.tps(&Event::during)),
                number_field(each.tps(&Event::after)),
                number_field(each.longest_standstill()),
                recovers
                    ? number_field(each.mean([](const Event& event) { return event.recovery_ms; }))
                    : text_field("not yet", Tone::bad)};
      });
}

Table latency_table(const Matrix& matrix) {
  return event_table(
      matrix, "latency around each event", {"p99 ms before", "p99 ms during", "p99 ms after"},
      [](const Occurrences& each) -> std::vector<Field> {
        return {number_field(each.p99(&Event::before)), number_field(each.p99(&Event::during)),
                number_field(each.p99(&Event::after))};
      });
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
    if (failed == each.events.end()) continue;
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
  // The report's first lines tell of those that failed.
  std::vector<Occurrences> all;
  for (const Occurrences& each : occurrences_in(matrix)) {
    const auto ended_well = [](const Event& event) { return !event.error; };
    if (any_of(each.events, ended_well)) all.push_back(each);
  }
  if (all.empty()) return notes;
  const auto [best, worst] = std::minmax_element(
      all.begin(), all.end(),
      [](const auto& a, const auto& b) { return a.longest_standstill() < b.longest_standstill(); });
  std::string text =
      fmt::format("With {}, nothing committed for up to {} ms", subject_of(matrix, *worst),
                  with_commas(worst->longest_standstill()));
  if (best->cell != worst->cell)
    text += fmt::format("; with {}, {} ms", subject_of(matrix, *best),
                        with_commas(best->longest_standstill()));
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
    },
    nullptr,
    events_conclusion};

}  // namespace pgconc::report
