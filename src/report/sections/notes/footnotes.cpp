#include "footnotes.hpp"

#include <fmt/core.h>

#include <set>

#include "../sections.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::report {
namespace {

using results::Status;

/// The cells by what `texts_of` says of them, in the order in which each text is first said.
template <typename Texts>
std::vector<std::pair<std::string, Cells>> by_text(const Cells& cells, const Texts& texts_of) {
  using Said = std::pair<std::string, const Cell*>;
  std::vector<Said> all;
  for (const Cell* cell : cells) {
    for (const std::string& text : without_repeats(Strings{texts_of(*cell)})) {
      if (!text.empty()) all.emplace_back(text, cell);
    }
  }
  return mapped(
      grouped_by(all, [](const Said& each) { return each.first; }),
      [](const auto& alike) { return std::pair(alike[0].first, mapped(alike, &Said::second)); });
}

/// Names what the cells share, and counts them unless they are all that share it.
std::string subject_of(const Matrix& matrix, const Cells& cells) {
  std::string shared = describe_shared(cells, matrix.axes);
  if (cells.size() == 1) return shared;
  if (shared.empty()) return count_cells(cells);
  const Cells whole_task =
      cells_where(matrix.cells, [&](const Cell& cell) { return cell.task == cells[0]->task; });
  return cells == whole_task ? shared : fmt::format("{} ({})", shared, count_cells(cells));
}

/// The first few tasks among `cells`, and a count of the rest.
std::string name_briefly(const Matrix& matrix, const Cells& cells) {
  constexpr std::size_t most_tasks = 5;
  Strings names;
  Cells rest;
  for (const Cells& task : group_by(cells, only_task))
    names.size() < most_tasks ? names.push_back(subject_of(matrix, task)) : append(rest, task);
  if (!rest.empty()) names.push_back(fmt::format("and {} besides", count_cells(rest)));
  return join(names, "; ");
}

std::string say_check_failed(const Matrix& matrix, const Cell& cell, const results::Check& check) {
  // Final checks, and those of older files, have no count.
  const bool is_counted = check.failed_runs > 0 && cell.runs.size() > 1;
  return fmt::format(
      "Check failed in {}{}. Expected: {}", subject_of(matrix, {&cell}),
      is_counted ? fmt::format(", in {} of {} runs", check.failed_runs, cell.runs.size()) : "",
      join_given({check.name, check.detail}, ". Found: "));
}

std::string own_settings_of(const Cell& cell, const results::Settings& in_header) {
  results::Settings own;
  // Labels and the header give those of --set.
  const results::Settings asked_for = plan::settings_of(cell.conditions);
  for (const auto& setting : cell.settings) {
    if (!contains(in_header, setting) && asked_for.count(setting.first) == 0) own.insert(setting);
  }
  return own.empty() ? "" : "runs with " + describe_settings(own);
}

constexpr std::size_t most_summarized = 3;

/// Puts last each finding whose cells all have a more telling one, so that a summary's few findings
/// cover as many cells as they can.
std::vector<analysis::SharedFinding> causes_first(
    const std::vector<analysis::SharedFinding>& findings) {
  std::set<const Cell*> explained;
  std::vector<analysis::SharedFinding> first;
  std::vector<analysis::SharedFinding> last;
  for (const analysis::SharedFinding& shared : findings) {
    const std::size_t before = explained.size();
    explained.insert(shared.cells.begin(), shared.cells.end());
    (explained.size() > before ? first : last).push_back(shared);
  }
  results::add(first, last);
  return first;
}

std::string why_unfinished(const Cell& cell) {
  if (cell.status == Status::ok) return {};
  std::string text = cell.status == Status::pending  ? "not run"
                     : cell.status == Status::failed ? "stopped by an error"
                                                     : std::string(to_text(cell.status));
  // An interruption's own reason says how far the cell got.
  if (!cell.runs.empty() && !(cell.status == Status::interrupted && cell.error)) {
    text += " after " + counted(cell.runs.size(), "run");
  }
  if (cell.error && *cell.error != to_text(cell.status)) text += ": " + *cell.error;
  return text;
}

}  // namespace

Footnotes::Footnotes(const Matrix& matrix)
    : matrix_(matrix), has_rollbacks_(rollbacks_are_rare(matrix.cells)) {
  const Cells& all = matrix.cells;
  for (const Cell* cell : all) {
    for (const results::Check& check : cell->checks) {
      if (!check.ok) add({cell}, say_check_failed(matrix, *cell, check), Tone::bad);
    }
  }
  for (const auto& [text, cells] : by_text(all, why_unfinished))
    say(cells, text, cells[0]->status == Status::failed ? Tone::bad : Tone::plain);
  for (const Cell* cell : all) {
    if (const std::string text = describe_outages(*cell); !text.empty())
      say({cell}, text, Tone::bad);
  }
  for (const Cells& task : group_by(all, only_task)) add_errors(task);
  const auto remarks = [&](const Cell& cell) { return remarks_on(matrix.results, cell); };
  for (const auto& [text, cells] : by_text(all, remarks)) say(cells, text, Tone::plain);
  summaries_ = notes_;
  add_findings();
  for (const Cells& task : group_by(all, only_task)) {
    const auto rollbacks = [](const Cell* cell) { return cell->summary.rolled_back; };
    if (const std::int64_t count = sum_of(task, rollbacks); has_rollbacks_ && count > 0)
      say(filtered(task, rollbacks),
          counted(count, "transaction") + " rolled back, as the script intends", Tone::plain);
  }
  const results::Settings in_header = shared_settings(all);
  const auto settings = [&](const Cell& cell) { return own_settings_of(cell, in_header); };
  for (const auto& [text, cells] : by_text(all, settings)) {
    say(cells, text, Tone::plain);
    own_settings_.push_back(fmt::format("{} {}.", subject_of(matrix, cells), text));
  }
}

std::vector<Note> Footnotes::summaries(bool every_command) const {
  std::vector<Note> notes = summaries_;
  bool has_command = false;
  for (Note& note : notes) {
    if (has_command && !every_command) note.command.clear();
    has_command = has_command || !note.command.empty();
  }
  return notes;
}

std::string Footnotes::references(const Cells& cells, bool only_summaries) const {
  std::set<std::size_t> found;
  for (const Cell* cell : cells) {
    const auto [first, last] = numbers_.equal_range(cell);
    for (auto entry = first; entry != last; ++entry) {
      if (!only_summaries || entry->second <= summaries_.size()) found.insert(entry->second);
    }
  }
  const Strings numbers = mapped(found, [](std::size_t number) { return std::to_string(number); });
  return numbers.empty() ? "" : fmt::format("[{}]", join(numbers, ","));
}

void Footnotes::add(const Cells& cells, std::string text, Tone tone, std::string command) {
  notes_.push_back(
      {fmt::format("[{}]", notes_.size() + 1), std::move(text), tone, std::move(command)});
  for (const Cell* cell : cells) numbers_.emplace(cell, notes_.size());
}

void Footnotes::say(const Cells& cells, const std::string& text, Tone tone) {
  add(cells, subject_of(matrix_, cells) + ": " + text, tone);
}

void Footnotes::add_errors(const Cells& task) {
  // Its errors are its conflicts, which have a column.
  if (results::runs_application(*task.front())) return;
  std::vector<results::ErrorCount> errors;
  for (const Cell* cell : task) results::add(errors, cell->errors);
  for (const results::ErrorCount& error : errors) {
    const auto is_it = [&](const auto& own) { return own.sqlstate == error.sqlstate; };
    say(cells_where(task, [&](const Cell& cell) { return any_of(cell.errors, is_it); }),
        fmt::format("{} failed with {}: {}", counted(error.count, "transaction"),
                    error.sqlstate.empty() ? "no SQLSTATE" : "SQLSTATE " + error.sqlstate,
                    error.message),
        Tone::bad);
  }
}

void Footnotes::add_findings() {
  const std::size_t last_summary = notes_.size() + most_summarized;
  for (const analysis::SharedFinding& shared :
       causes_first(analysis::merge_findings(matrix_.cells))) {
    const Cells others =
        cells_where(shared.cells, [&](const Cell& cell) { return &cell != shared.speaker; });
    std::string text =
        fmt::format("{}: {}", subject_of(matrix_, {shared.speaker}), shared.finding->text);
    if (!others.empty()) text += fmt::format(" Likewise {}.", name_briefly(matrix_, others));
    add(shared.cells, std::move(text), Tone::plain, shared.finding->command);
    if (notes_.size() > last_summary) continue;
    const std::string& summary =
        shared.finding->summary.empty() ? shared.finding->text : shared.finding->summary;
    summaries_.emplace_back(notes_.back()).text =
        said_of(*shared.speaker, differing_axes(matrix_.cells, matrix_.axes), summary);
  }
}

}  // namespace pgconc::report
