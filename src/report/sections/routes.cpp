// What a report says of a running application.

#include <fmt/core.h>

#include "pgconc/results/application.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Part;
using results::Percentiles;

Cells measured_cells(const Matrix& matrix) {
  return cells_where(cells_where(matrix.cells, results::runs_application), has_runs);
}

/// Those that fail most come first, and then those that take the most time.
Strings routes_by_weight(const Cells& cells) {
  std::map<std::string, std::pair<std::int64_t, double>> weights;
  Strings names;
  for (const Cell* cell : cells) {
    for (const Part& route : cell->scripts) {
      if (route.latency.empty()) continue;
      add_once(names, route.name);
      weights[route.name].first -= route.failed;
      weights[route.name].second -=
          to_seconds(route.latency.mean()) * static_cast<double>(route.latency.count());
    }
  }
  sort_by(names, [&](const std::string& name) { return weights[name]; });
  return names;
}

void reword(std::string& text) {
  // Elsewhere, as in advice, a transaction is still one.
  constexpr std::pair<std::string_view, std::string_view> phrases[] = {
      {" tps ", " requests/s "},
      {" tps,", " requests/s,"},
      {" tps.", " requests/s."},
      {" tps:", " requests/s:"},
      {" tps)", " requests/s)"},
      {"of its transactions", "of its requests"},
      {"more transactions", "more requests"},
      {"failed transactions", "failed requests"},
      {"Cancelled transactions", "Cancelled requests"},
      {"a transaction was due", "a request came"}};
  std::string padded = " " + text + " ";
  for (const auto& [from, to] : phrases) padded = replace_all(padded, from, to);
  text = padded.substr(1, padded.size() - 2);
}

}  // namespace

Blocks routes_table(const Matrix& matrix, bool is_brief) {
  constexpr std::size_t most_rows = 12;
  const Cells cells = measured_cells(matrix);
  Strings names = routes_by_weight(cells);
  const std::size_t all = names.size();
  if (is_brief && all > 0) names.resize(std::min(all, most_rows / cells.size()));
  TableBuilder table(
      names.size() < all ? fmt::format("{} of {} routes", names.size(), all) : "routes",
      differing_axes(cells, matrix.axes));
  for (const std::string& name : names) {
    for (const Cell* cell : cells) {
      auto* const found = first_where(cell->scripts, [&](auto& own) { return own.name == name; });
      const Part route = found != nullptr ? *found : Part();
      const std::optional<Percentiles> latency = results::percentiles_of(route.latency);
      table.start_row();
      table.label("route", one_line(name));
      table.labels(*cell);
      table.number("requests/s",
                   static_cast<double>(route.committed) * 1000 / analysis::total_elapsed_ms(*cell));
      table.number("p50 ms", figure_of(latency, &Percentiles::p50)).optional = true;
      table.number("p99 ms", figure_of(latency, &Percentiles::p99));
      table.number("failed", trouble_field(route.failed));
      table.number("failed %", fraction(100 * route.failed, route.ended())).optional = true;
    }
  }
  return table.blocks();
}

NoteList application_conclusion(const Matrix& matrix) {
  const Cells cells = measured_cells(matrix);
  if (cells.empty()) return {};
  NoteList notes;
  const auto say = [&](const std::string& text, Tone tone = Tone::plain) {
    notes.push_back({"", text, tone});
  };
  if (cells.size() == 1) {
    say(fmt::format("At {}, the application answers {} requests/s.",
                    plan::isolation_words(cells[0]->isolation),
                    number_field(analysis::mean_tps(*cells[0])).text));
  }
  const auto share_at = [](const Level& level) -> std::string {
    double most = -1;
    for (const Cell* cell : cells_where(level.cells, has_runs))
      most = std::max(most, fraction(cell->summary.conflicted, cell->summary.ended()));
    if (most <= 0) return most < 0 ? "" : "none";
    return (level.cells.size() > 1 ? "up to " : "") + percent_text(most);
  };
  const auto conflicts =
      sum_of(cells, [](const Cell* cell) { return results::conflicts_of(*cell); });
  const auto failures = sum_of(cells, [](const Cell* cell) { return cell->summary.conflicted; });
  if (failures > 0)
    say("Conflicts failed " + shares_by_level(matrix, " of the requests", share_at) + ".",
        Tone::bad);
  if (conflicts + failures == 0) say("The application met no conflict.");
  // A few fall on the other side of a run's start or end than their requests.
  if (4 * failures < 3 * conflicts) {
    say(fmt::format("The application retried after {} of {}, or answered with a status below 500.",
                    with_commas(conflicts - failures), counted(conflicts, "conflict")));
  }
  return notes;
}

void speak_of_requests(const Cells& cells, Document& document) {
  if (!any_cell(cells, results::runs_application)) return;
  for (Section& section : document.sections) {
    for (Block& block : section.blocks) {
      if (auto* const note = std::get_if<Note>(&block)) reword(note->text);
      if (auto* const chart = std::get_if<Chart>(&block)) {
        reword(chart->title);
        reword(chart->y_title);
        for (Series& series : chart->series) reword(series.name);
      }
      // The rows that programs read keep their columns.
      if (auto* const table = std::get_if<Table>(&block); table && section.title != "Runs") {
        reword(table->title);
        for (Column& column : table->columns) reword(column.header);
      }
    }
  }
}

}  // namespace pgconc::report
