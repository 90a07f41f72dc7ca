// The events of --at, and the commits that failures lost.

#include <fmt/core.h>

#include "../sections.hpp"
#include "occurrences.hpp"

namespace pgconc::report {
namespace {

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
  return filtered(differing_axes(matrix.cells, matrix.axes),
                  [](const std::string& axis) { return !starts_with(axis, plan::at_prefix); });
}

/// What each event did to throughput, and unless `is_brief` to latency.
Blocks impact_tables(const Matrix& matrix, bool is_brief) {
  TableBuilder impact("what each event did", label_axes(matrix));
  TableBuilder latency("latency around each event", label_axes(matrix));
  for (const Occurrences& each : occurrences_in(matrix)) {
    for (TableBuilder* table : {&impact, &latency}) {
      table->start_row(*each.cell);
      table->label("event", each.name());
    }
    impact.number("took ms", mean_field(each, std::mem_fn(&Event::length_ms)));
    const auto add_phase = [&](const std::string& when, std::optional<Phase> Event::*phase) {
      const auto tps = [&](const Event& event) { return figure_of(event.*phase, &Phase::tps); };
      const auto p99 = [&](const Event& event) { return (event.*phase).value_or(Phase()).p99_ms; };
      impact.number("tps " + when, mean_field(each, tps));
      latency.number("p99 ms " + when, mean_field(each, p99));
    };
    add_phase("before", &Event::before);
    add_phase("during", &Event::during);
    add_phase("after", &Event::after);
    impact.number("standstill ms", longest_standstill(each));
    const bool recovers =
        all_of(each.events, [](auto& one) { return one.recovery_ms || !one.before; });
    impact.number("recovery ms", recovers ? mean_field(each, std::mem_fn(&Event::recovery_ms))
                                          : text_field("not yet", Tone::bad));
  }
  return gathered(impact.blocks(), is_brief ? Blocks() : latency.blocks());
}

/// Each figure is the worst of any run, but failures are summed.
Blocks scripts_table(const Matrix& matrix, bool is_brief) {
  constexpr std::size_t most_in_brief = 4;
  TableBuilder table("what it did to each script", label_axes(matrix));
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
    sort_by(scripts, [](auto& script) { return std::pair(script.failed == 0, -script.stall_ms); });
    if (is_brief) scripts.resize(std::min(scripts.size(), most_in_brief));
    for (const results::Impact& script : scripts) {
      table.start_row(*each.cell);
      table.label("event", each.name());
      table.label("script", script.name);
      table.count("stall ms", static_cast<std::int64_t>(script.stall_ms));
      table.number("p99 ms", script.p99_ms);
      table.number("failed", trouble_field(script.failed));
    }
  }
  return table.blocks();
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
  return cells_where(matrix.cells, [](const Cell& cell) { return cell.summary.lost_commits; });
}

/// Counts are sums over the runs, and times the longest.
Blocks ledger_table(const Matrix& matrix) {
  TableBuilder table("acknowledged commits that were lost, in all runs",
                     differing_axes(with_ledger(matrix), matrix.axes));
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
    table.start_row(*cell);
    table.number("tps before", figure_of(results::estimate(tps), &results::Estimate::mean));
    table.number("lost", count_field(sum.lost, sum.lost > 0 ? Tone::bad : Tone::good));
    table.number("over ms", sum.lost > 0 ? std::optional(sum.lost_span_ms) : std::nullopt);
    table.number("first write ms",
                 resumes ? number_field(sum.first_write_ms) : text_field("none", Tone::bad));
    table.count("unknown, kept", sum.unknown_committed);
    table.count("unknown, gone", sum.unknown_absent);
  }
  return table.blocks();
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
    const std::vector<Event> failed = filtered(each.events, [](auto& one) { return one.error; });
    // The first lines have the error.
    if (failed.empty() || each.events.size() == 1) continue;
    const std::string text =
        fmt::format("{} failed in {} of {}: {}.", subject_of(matrix, each), failed.size(),
                    counted(each.events.size(), "run"), failed[0].error.value());
    notes.push_back({"", text, Tone::bad});
  }
  if (has_failure) {
    notes.push_back({"Note:",
                     "Killing processes is not a power failure: what the server wrote is still in "
                     "the page cache. So this says nothing of fsync=off, or of your disks.",
                     Tone::muted});
  }
  return notes;
}

}  // namespace

Blocks event_blocks(const Matrix& matrix, bool is_brief) {
  Blocks blocks = ledger_table(matrix);
  if (!is_brief || blocks.empty())
    append(blocks, gathered(impact_tables(matrix, is_brief), scripts_table(matrix, is_brief)));
  for (const Occurrences& each : worst_of_each_script(matrix))
    blocks.emplace_back(statements_table(each.worst(), subject_of(matrix, each), is_brief));
  return gathered(blocks, event_notes(matrix));
}

NoteList events_conclusion(const Matrix& matrix) {
  NoteList notes;
  const Cells ledgers = with_ledger(matrix);
  const Cells losers =
      cells_where(ledgers, [](auto& cell) { return cell.summary.lost_commits > 0; });
  if (ledgers.size() == 1 && !losers.empty()) {
    const std::int64_t lost = losers[0]->summary.lost_commits.value();
    notes.push_back(
        {"", counted(lost, "acknowledged commit was", "acknowledged commits were") + " lost.",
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
  const auto all = filtered(occurrences_in(matrix), [](const Occurrences& each) {
    return each.worst().statements.empty() &&
           any_of(each.events, [](auto& one) { return !one.error; });
  });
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

}  // namespace pgconc::report
