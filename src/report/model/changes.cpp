#include "changes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace pgconc::report {
namespace {

using results::Change;
using results::Verdict;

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
  return mapped(matches, &analysis::Match::subject);
}

Strings naming_axes_of(const Matches& matches, const Strings& axes) {
  const Strings differing = differing_axes(subjects_of(matches), axes);
  if (!differing.empty() || matches.empty()) return differing;
  for (const std::string& axis : axes) {
    if (matches[0].subject->condition(axis) != matches[0].reference->condition(axis)) return {axis};
  }
  return only_task;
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
  return mapped(alike, [&](const auto& entry) {
    const auto& [tone, remark] = entry.first;
    return Note{"", list_cells(entry.second, axes) + ": " + remark, tone};
  });
}

Strings distinguishing_axes(const Cells& cells) {
  const auto essentials =
      mapped(cells, [](const Cell* cell) { return cell->conditions.essential(); });
  Strings order = plan::nesting_order();
  for (const plan::Conditions& conditions : essentials) {
    for (const auto& entry : conditions.values()) add_once(order, entry.first);
  }
  return filtered(order, [&](const std::string& axis) {
    const auto differs = [&](const auto& other) { return other[axis] != essentials[0][axis]; };
    return axis == plan::task_axis || any_of(essentials, differs);
  });
}

std::string list_cells(const Cells& cells, const Strings& axes) {
  const auto name_of = [&](const Cell* cell) { return describe_shared({cell}, axes); };
  return join(first_few(mapped(cells, name_of), 6), "; ");
}

std::string date_text(const results::Results& results) {
  return replace_all(replace_all(results.environment.started, "T", " "), "Z", "");
}

Field throughput_field(const Cell* cell) {
  if (cell == nullptr) return {};
  if (cell->status != results::Status::ok) {
    return text_field(std::string(to_text(cell->status)), Tone::muted);
  }
  return number_field(analysis::mean_tps(*cell));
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

Field change_field(const Change& change) {
  return text_field(worded_ratio_field(change).text, verdict_field(change).tone);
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

Blocks differences_table(std::string title, const std::vector<analysis::Difference>& differences) {
  TableBuilder table(std::move(title));
  for (const analysis::Difference& difference : differences) {
    table.start_row();
    table.label("what", difference.what);
    table.text("old", one_line(difference.before, 200));
    table.text("new", one_line(difference.after, 200));
  }
  return table.blocks();
}

}  // namespace pgconc::report
