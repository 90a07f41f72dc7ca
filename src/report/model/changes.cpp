#include "changes.hpp"

#include <fmt/core.h>

#include "labels.hpp"
#include "measures.hpp"
#include "pgconc/results/failures.hpp"
#include "value_formats.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Change;
using results::Verdict;

constexpr std::size_t most_listed = 6;

std::string verdict_words(Verdict verdict) {
  return replace_all(to_text(verdict), "_", " ");
}

/// Three where two would show a ratio as 0, or a narrow interval as a point.
int ratio_decimals(const Change& change) {
  const bool narrow = change.ci95 && change.ci95->high - change.ci95->low < 0.02;
  return narrow || change.ratio < 0.1 ? 3 : 2;
}

Field p99_field(const Cell* cell) {
  if (cell == nullptr || !cell->summary.latency_ms) return number_field(std::nullopt);
  Field field = number_field(cell->summary.latency_ms->p99);
  if (failed_share(*cell) > 0.01) field.text.insert(0, ">");
  return field;
}

Field detectable_field(const Change& change) {
  return change.detectable ? text_field(percent_text(*change.detectable))
                           : number_field(std::nullopt);
}

}  // namespace

Changes changes_of(std::vector<analysis::Pair> pairs, const std::string& reference_name,
                   analysis::Pairing pairing, analysis::Judged figure) {
  const auto is_left_out = [&](const analysis::Pair& pair) {
    return figure == analysis::Judged::p99 &&
           !(analysis::has_set_pace(*pair.reference) && analysis::has_set_pace(*pair.subject));
  };
  pairs.erase(std::remove_if(pairs.begin(), pairs.end(), is_left_out), pairs.end());
  const std::vector<Change> judged = analysis::judge(pairs, reference_name, pairing, figure);
  Changes changes;
  for (std::size_t i = 0; i < pairs.size(); ++i) changes[pairs[i].subject] = judged[i];
  return changes;
}

std::vector<Note> remark_notes(const Cells& cells, const Changes& changes, const Strings& axes) {
  std::map<std::pair<Tone, std::string>, Cells> alike;
  for (const Cell* cell : cells) {
    const Change& change = changes.at(cell);
    const Tone tone = change.verdict == Verdict::broken ? Tone::bad : Tone::plain;
    if (!change.remark.empty()) alike[{tone, change.remark}].push_back(cell);
  }
  std::vector<Note> notes;
  notes.reserve(alike.size());
  for (const auto& [remark, some] : alike) {
    notes.push_back(
        {"", fmt::format("{}: {}", list_cells(some, axes), remark.second), remark.first});
  }
  return notes;
}

ChangeTables::ChangeTables(Strings axes, std::string reference_name, std::string subject_name,
                           analysis::Pairing pairing)
    : axes_(std::move(axes)),
      reference_name_(std::move(reference_name)),
      subject_name_(std::move(subject_name)),
      pairing_(pairing) {}

void ChangeTables::add(const Cell* reference, const Cell& subject, const Change& change) {
  cells_.push_back(&subject);
  rows_[&subject] = {reference, &change};
}

Table ChangeTables::table_of(const Cells& cells, const Strings& axes,
                             const Changes& latencies) const {
  Table table = labelled_table(describe_shared(cells, {std::string(plan::isolation_axis)}), axes);
  const auto add_sides = [&](std::string_view measure, bool optional) {
    for (const std::string& side : {reference_name_, subject_name_}) {
      table.columns.push_back(
          {std::string(trim(side + " " + std::string(measure))), true, optional});
    }
  };
  add_sides("tps", true);
  table.columns.insert(table.columns.end(),
                       {{"ratio", true}, {"95% interval", true}, {"detects", true}, {"verdict"}});
  const bool any_set_pace = !cells_where(cells, analysis::has_set_pace).empty();
  if (any_set_pace) {
    add_sides("p99 ms", false);
    table.columns.push_back({"by p99", true});
  }
  for (const Cell* cell : cells) {
    const auto& [reference, change] = rows_.at(cell);
    std::vector<Field>& row = table.rows.emplace_back(label_fields(*cell, axes));
    row.insert(row.end(),
               {throughput_field(reference), throughput_field(cell), ratio_field(*change),
                interval_field(*change), detectable_field(*change), verdict_field(*change)});
    if (!any_set_pace) continue;
    const auto latency = latencies.find(cell);
    row.insert(row.end(),
               {p99_field(reference), p99_field(cell),
                latency == latencies.end() ? Field() : worded_ratio_field(latency->second)});
  }
  return table;
}

std::vector<Note> ChangeTables::legend() const {
  const auto count = [&](const auto& holds) {
    return std::count_if(rows_.begin(), rows_.end(),
                         [&](const auto& row) { return holds(*row.second.change); });
  };
  Strings sentences = {"A ratio is of throughput, so above 1 is faster."};
  const auto tested = count([](const Change& change) { return change.detectable.has_value(); });
  if (tested > 0) {
    sentences.emplace_back("'detects' is the smallest slowdown that these runs would call slower.");
  }
  if (tested > 1) {
    sentences.push_back(
        fmt::format("Verdicts allow for the {} tested together, so an interval that excludes 1 may "
                    "not suffice.",
                    counted(tested, "cell")));
  }
  if (count([](const Change& change) { return change.verdict == Verdict::too_few_runs; }) > 0) {
    sentences.emplace_back("A verdict takes two runs a side; use --repetitions 5 or more.");
  }
  if (!cells_where(cells_, analysis::has_set_pace).empty()) {
    sentences.emplace_back(
        "Under --rate or --pacing, throughput is the rate until the server falls behind: read the "
        "latencies. ~ marks a change of p99 that is not clear, and > a p99 that failures made too "
        "low.");
  }
  return {{"", join(sentences, " "), Tone::muted}};
}

std::vector<Block> ChangeTables::blocks() const {
  std::vector<Block> blocks;
  if (cells_.empty()) return blocks;
  std::vector<analysis::Pair> pairs;
  Changes remarked;
  for (const Cell* cell : cells_) {
    const Row& row = rows_.at(cell);
    remarked[cell] = *row.change;
    if (row.reference != nullptr) pairs.push_back({row.reference, cell});
  }
  const Changes latencies = changes_of(pairs, reference_name_, pairing_, analysis::Judged::p99);
  for (const auto& [cell, latency] : latencies) {
    std::string& remark = remarked[cell].remark;
    if (remark.empty()) remark = latency.remark;
  }
  const Strings row_axes = without_axis(axes_, plan::isolation_axis);
  for (const Cells& level : group_by(cells_, {std::string(plan::isolation_axis)})) {
    blocks.emplace_back(table_of(level, row_axes, latencies));
  }
  for (const std::vector<Note>& notes : {remark_notes(cells_, remarked, axes_), legend()}) {
    blocks.insert(blocks.end(), notes.begin(), notes.end());
  }
  return blocks;
}

std::string ChangeTables::count_verdicts() const {
  std::map<Verdict, std::int64_t> counts;
  for (const auto& row : rows_) ++counts[row.second.change->verdict];
  Strings parts;
  for (const auto& [verdict, count] : counts) {
    const bool is_noun = verdict == Verdict::no_clear_change || verdict == Verdict::too_few_runs;
    parts.push_back(fmt::format("{} {}{}", counted(count, "cell"), is_noun ? "with " : "",
                                verdict_words(verdict)));
  }
  return join(parts, ", ");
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
    if (axis == plan::task_axis || std::any_of(essentials.begin(), essentials.end(), differs)) {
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

std::string percent_text(double fraction) {
  const double percent = 100 * fraction;
  return with_commas(percent, std::max(0, decimals_for(percent) - 1)) + "%";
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

Field worded_ratio_field(const Change& change) {
  if (!change.ratio) {
    if (analysis::is_clear(change)) return text_field(verdict_words(change.verdict) + ": failures");
    return text_field(verdict_words(change.verdict), Tone::muted);
  }
  const double times = std::max(*change.ratio, 1 / *change.ratio);
  const bool is_clear = analysis::is_clear(change);
  std::string text = with_commas(times, std::min(2, decimals_for(times))) + "×";
  if (is_clear && text == "1.00×") text = with_commas(times, 3) + "×";
  if (text != "1.00×") text += *change.ratio > 1 ? " faster" : " slower";
  return is_clear ? text_field(text) : text_field("~" + text, Tone::muted);
}

Field interval_field(const Change& change) {
  if (!change.ci95) return number_field(std::nullopt);
  const int decimals = ratio_decimals(change);
  return text_field(fmt::format("{} to {}", with_commas(change.ci95->low, decimals),
                                with_commas(change.ci95->high, decimals)));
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
