#include "footnotes.hpp"

#include <fmt/core.h>

#include <set>

#include "../../model/labels.hpp"
#include "../../model/measures.hpp"
#include "../header.hpp"
#include "notes.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/report/report.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Status;

/// Cells by what they have to say, in the order in which it was first said.
class Remarks {
 public:
  void add(const std::string& text, const Cell* cell) {
    const auto [entry, is_new] = positions_.emplace(text, remarks_.size());
    if (is_new) remarks_.emplace_back(text, Cells());
    Cells& cells = remarks_[entry->second].second;
    if (cells.empty() || cells.back() != cell) cells.push_back(cell);
  }
  auto begin() const { return remarks_.begin(); }
  auto end() const { return remarks_.end(); }

 private:
  std::map<std::string, std::size_t> positions_;
  std::vector<std::pair<std::string, Cells>> remarks_;
};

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
  for (const Cells& task : group_by(cells, {std::string(plan::task_axis)})) {
    if (names.size() < most_tasks) {
      names.push_back(subject_of(matrix, task));
    } else {
      rest.insert(rest.end(), task.begin(), task.end());
    }
  }
  if (!rest.empty()) names.push_back(fmt::format("and {} besides", count_cells(rest)));
  return join(names, "; ");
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
  add_failed_checks();
  add_unfinished();
  add_outages();
  add_errors();
  add_cell_notes();
  summaries_ = notes_;
  add_findings();
  if (has_rollbacks_) add_rollbacks();
  add_settings();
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

std::string Footnotes::references_up_to(std::size_t last_number, const Cells& cells) const {
  std::set<std::size_t> found;
  for (const Cell* cell : cells) {
    const auto [first, last] = numbers_.equal_range(cell);
    for (auto entry = first; entry != last; ++entry) {
      if (entry->second <= last_number) found.insert(entry->second);
    }
  }
  Strings numbers;
  for (const std::size_t number : found) numbers.push_back(std::to_string(number));
  return numbers.empty() ? "" : fmt::format("[{}]", join(numbers, ","));
}

void Footnotes::add(const Cells& cells, std::string text, Tone tone, std::string command) {
  Note& note = notes_.emplace_back();
  note.label = fmt::format("[{}]", notes_.size());
  note.tone = tone;
  note.command = std::move(command);
  note.text = std::move(text);
  for (const Cell* cell : cells) numbers_.emplace(cell, notes_.size());
}

void Footnotes::say(const Cells& cells, const std::string& text, Tone tone) {
  add(cells, subject_of(matrix_, cells) + ": " + text, tone);
}

void Footnotes::add_failed_checks() {
  for (const Cell* cell : matrix_.cells) {
    for (const results::Check& check : cell->checks) {
      if (check.ok) continue;
      // Final checks, and those of older files, have no count.
      const bool is_counted = check.failed_runs > 0 && cell->runs.size() > 1;
      const std::string runs =
          is_counted ? fmt::format(", in {} of {} runs", check.failed_runs, cell->runs.size()) : "";
      add({cell},
          fmt::format("Check failed in {}{}. Expected: {}{}{}", subject_of(matrix_, {cell}), runs,
                      check.name, check.detail.empty() ? "" : ". Found: ", check.detail),
          Tone::bad);
    }
  }
}

void Footnotes::add_unfinished() {
  Remarks remarks;
  for (const Cell* cell : matrix_.cells) {
    if (cell->status != Status::ok) remarks.add(why_unfinished(*cell), cell);
  }
  for (const auto& [text, cells] : remarks) {
    say(cells, text, cells[0]->status == Status::failed ? Tone::bad : Tone::plain);
  }
}

void Footnotes::add_outages() {
  for (const Cell* cell : matrix_.cells) {
    if (const std::string text = describe_outages(*cell); !text.empty())
      say({cell}, text, Tone::bad);
  }
}

void Footnotes::add_errors() {
  for (const Cells& task : group_by(matrix_.cells, {std::string(plan::task_axis)})) {
    // Its errors are its conflicts, which have a column.
    if (results::runs_application(*task.front())) continue;
    std::vector<results::ErrorCount> errors;
    for (const Cell* cell : task) results::add(errors, cell->errors);
    for (const results::ErrorCount& error : errors) {
      const Cells cells = cells_where(task, [&](const Cell& cell) {
        return any_of(cell.errors, [&](const auto& own) { return own.sqlstate == error.sqlstate; });
      });
      say(cells,
          fmt::format("{} failed with {}: {}", counted(error.count, "transaction"),
                      error.sqlstate.empty() ? "no SQLSTATE" : "SQLSTATE " + error.sqlstate,
                      error.message),
          Tone::bad);
    }
  }
}

void Footnotes::add_cell_notes() {
  Remarks remarks;
  for (const Cell* cell : matrix_.cells) {
    for (const std::string& text : remarks_on(matrix_.results, *cell)) remarks.add(text, cell);
  }
  for (const auto& [text, cells] : remarks) say(cells, text, Tone::plain);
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
    const std::string subject =
        describe_shared({shared.speaker}, differing_axes(matrix_.cells, matrix_.axes));
    summaries_.emplace_back(notes_.back()).text =
        subject.empty() ? summary : subject + ": " + summary;
  }
}

void Footnotes::add_rollbacks() {
  for (const Cells& task : group_by(matrix_.cells, {std::string(plan::task_axis)})) {
    const Cells cells =
        cells_where(task, [](const Cell& cell) { return cell.summary.rolled_back > 0; });
    std::int64_t count = 0;
    for (const Cell* cell : cells) count += cell->summary.rolled_back;
    if (count == 0) continue;
    say(cells, counted(count, "transaction") + " rolled back, as the script intends", Tone::plain);
  }
}

void Footnotes::add_settings() {
  const results::Settings in_header = shared_settings(matrix_.cells);
  Remarks remarks;
  for (const Cell* cell : matrix_.cells) {
    results::Settings own;
    const results::Settings asked_for = plan::settings_of(cell->conditions);
    for (const auto& setting : cell->settings) {
      // Labels and the header give those of --set.
      if (!contains(in_header, setting) && asked_for.count(setting.first) == 0) own.insert(setting);
    }
    if (!own.empty()) remarks.add("runs with " + describe_settings(own), cell);
  }
  for (const auto& [text, cells] : remarks) {
    say(cells, text, Tone::plain);
    own_settings_.push_back(fmt::format("{} {}.", subject_of(matrix_, cells), text));
  }
}

}  // namespace pgconc::report
