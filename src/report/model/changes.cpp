#include "changes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "labels.hpp"
#include "value_formats.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Change;
using results::Verdict;

constexpr std::size_t most_listed = 6;

/// Three where two would show a ratio as 0, or a narrow interval as a point.
int ratio_decimals(const Change& change) {
  const bool narrow = change.ci95 && change.ci95->high - change.ci95->low < 0.02;
  return narrow || change.ratio < 0.1 ? 3 : 2;
}

}  // namespace

std::string verdict_words(Verdict verdict) {
  return replace_all(to_text(verdict), "_", " ");
}

const Change& deciding_change(const analysis::Match& match) {
  return match.has_set_pace() ? match.latency : match.change;
}

Cells subjects_of(const Matches& matches) {
  Cells subjects;
  for (const analysis::Match& match : matches) subjects.push_back(match.subject);
  return subjects;
}

Strings naming_axes_of(const Matches& matches, const Strings& axes) {
  const Strings differing = differing_axes(subjects_of(matches), axes);
  if (!differing.empty() || matches.empty()) return differing;
  for (const std::string& axis : axes) {
    if (matches[0].subject->condition(axis) != matches[0].reference->condition(axis)) return {axis};
  }
  return {std::string(plan::task_axis)};
}

double cost_of(const analysis::Match& match) {
  const Change& change = deciding_change(match);
  if (!analysis::is_clear(change)) return 1;
  // Failures can make one side's p99 endless.
  if (!change.ratio) return change.verdict == Verdict::slower ? HUGE_VAL : 0;
  return 1 / *change.ratio;
}

std::string clear_words(const analysis::Match& match) {
  const Change& change = deciding_change(match);
  return analysis::is_clear(change) ? worded_ratio_field(change).text : "";
}

std::vector<Note> remark_notes(const Matches& matches, const Strings& axes) {
  std::map<std::pair<Tone, std::string>, Cells> alike;
  for (const analysis::Match& match : matches) {
    const Change& change = match.change.remark.empty() ? deciding_change(match) : match.change;
    const Tone tone = change.verdict == Verdict::broken ? Tone::bad : Tone::plain;
    if (!change.remark.empty()) alike[{tone, change.remark}].push_back(match.subject);
  }
  std::vector<Note> notes;
  notes.reserve(alike.size());
  for (const auto& [remark, some] : alike) {
    notes.push_back(
        {"", fmt::format("{}: {}", list_cells(some, axes), remark.second), remark.first});
  }
  return notes;
}

Strings distinguishing_axes(const Cells& cells) {
  std::vector<plan::Conditions> essentials;
  Strings present;
  for (const Cell* cell : cells) {
    for (const auto& entry : essentials.emplace_back(cell->conditions.essential()).values()) {
      add_once(present, entry.first);
    }
  }
  Strings order = plan::nesting_order();
  for (const std::string& axis : present) add_once(order, axis);
  Strings axes;
  for (const std::string& axis : order) {
    const auto differs = [&](const plan::Conditions& other) {
      return other[axis] != essentials.front()[axis];
    };
    if (axis == plan::task_axis || any_of(essentials, differs)) {
      axes.push_back(axis);
    }
  }
  return axes;
}

std::string list_cells(const Cells& cells, const Strings& axes) {
  Strings names;
  for (const Cell* cell : cells) {
    if (names.size() == most_listed) {
      names.push_back(fmt::format("and {} more", cells.size() - most_listed));
      break;
    }
    names.push_back(describe_shared({cell}, axes));
  }
  return join(names, "; ");
}

std::string date_text(const results::Results& results) {
  return replace_all(replace_all(results.environment.started, "T", " "), "Z", "");
}

Field throughput_field(const Cell* cell) {
  if (cell == nullptr) return {};
  if (cell->status != results::Status::ok) {
    return text_field(std::string(to_text(cell->status)), Tone::muted);
  }
  return number_field(figure_of(cell->summary.tps, &results::Estimate::mean));
}

Field ratio_field(const Change& change) {
  if (!change.ratio) return number_field(std::nullopt);
  const int decimals = ratio_decimals(change);
  return {with_commas(*change.ratio, decimals) + "×", change.ratio, decimals, Tone::plain,
          change.ci95};
}

std::string times_text(double ratio) {
  const double times = std::max(ratio, 1 / ratio);
  return with_commas(times, times >= 9.95 ? 0 : times >= 1.5 ? 1 : times >= 1.005 ? 2 : 3) + "×";
}

Field worded_ratio_field(const Change& change) {
  if (change.verdict == Verdict::no_clear_change)
    return text_field(std::string(unclear_mark), Tone::muted);
  const std::string verdict = verdict_words(change.verdict);
  if (!analysis::is_clear(change)) return verdict_field(change);
  return text_field(change.ratio ? times_text(*change.ratio) + " " + verdict
                                 : verdict + ": failures");
}

Field interval_field(const Change& change) {
  if (!change.ci95) return number_field(std::nullopt);
  const int decimals = ratio_decimals(change);
  return text_field(fmt::format("{} to {}", with_commas(change.ci95->low, decimals),
                                with_commas(change.ci95->high, decimals)));
}

Field detectable_field(const Change& change) {
  return change.detectable ? text_field(percent_text(*change.detectable))
                           : number_field(std::nullopt);
}

Field verdict_field(const Change& change) {
  const bool is_bad = change.verdict == Verdict::slower || change.verdict == Verdict::broken;
  const Tone tone = change.verdict == Verdict::faster ? Tone::good : Tone::muted;
  return text_field(verdict_words(change.verdict), is_bad ? Tone::bad : tone);
}

Table differences_table(std::string title, const std::vector<analysis::Difference>& differences) {
  Table table{std::move(title), {{"what"}, {"old"}, {"new"}}};
  for (const analysis::Difference& difference : differences) {
    table.rows.push_back({text_field(difference.what), text_field(one_line(difference.before, 200)),
                          text_field(one_line(difference.after, 200))});
  }
  return table;
}

}  // namespace pgconc::report
