// What a report says of a running application.

#include "routes.hpp"

#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "pgconc/analysis/reading.hpp"
#include "pgconc/results/application.hpp"
#include "sections.hpp"

namespace pgconc::report {
namespace {

using results::Cell;
using results::Part;
using results::Percentiles;

Cells measured_cells(const Matrix& matrix) {
  return cells_where(matrix.cells, [](const Cell& cell) {
    return results::runs_application(cell) && !cell.runs.empty();
  });
}

bool has_routes(const Matrix& matrix) {
  return !measured_cells(matrix).empty();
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

std::vector<Field> figures_of(const Cell& cell, const Part& route) {
  const std::optional<Percentiles> latency = results::percentiles_of(route.latency);
  const auto percent_failed = 100.0 * static_cast<double>(route.failed) /
                              static_cast<double>(std::max<std::int64_t>(route.ended(), 1));
  return {
      number_field(static_cast<double>(route.committed) * 1000 / analysis::total_elapsed_ms(cell)),
      number_field(figure_of(latency, &Percentiles::p50)),
      number_field(figure_of(latency, &Percentiles::p99)),
      count_field(route.failed, route.failed > 0 ? Tone::bad : Tone::plain),
      route.failed > 0 ? number_field(percent_failed) : count_field(0)};
}

Table routes_table(const Matrix& matrix, std::size_t most_rows) {
  const Cells cells = measured_cells(matrix);
  const Strings axes = differing_axes(cells, matrix.axes);
  Strings names = routes_by_weight(cells);
  const std::size_t shown = std::min(names.size(), most_rows / cells.size());
  Table table = labelled_table(
      shown < names.size() ? fmt::format("{} of {} routes", shown, names.size()) : "routes", axes,
      {{"requests/s", true},
       {"p50 ms", true, true},
       {"p99 ms", true},
       {"failed", true},
       {"failed %", true, true}});
  table.columns.insert(table.columns.begin(), {"route"});
  ++table.label_columns;
  names.resize(shown);
  for (const std::string& name : names) {
    for (const Cell* cell : cells) {
      auto* const route = first_where(cell->scripts, [&](auto& own) { return own.name == name; });
      std::vector<Field>& row =
          add_row(table, *cell, axes, figures_of(*cell, route != nullptr ? *route : Part()));
      row.insert(row.begin(), text_field(one_line(name)));
    }
  }
  return table;
}

void routes_summary(Report& report) {
  constexpr std::size_t most_rows = 12;
  if (Table table = routes_table(report.matrix, most_rows); !table.rows.empty())
    report.tables().add(std::move(table));
}

void routes_text(Report& report) {
  report.tables().add(routes_table(report.matrix, SIZE_MAX));
}

void routes_apart(Report& report) {
  report.add("Routes").add(routes_table(report.matrix, SIZE_MAX));
}

double share_lost_to_conflicts(const Cell& cell) {
  return static_cast<double>(cell.summary.conflicted) /
         static_cast<double>(std::max<std::int64_t>(cell.summary.ended(), 1));
}

std::vector<Note> price_in_failures(const Matrix& matrix) {
  const Cells cells = measured_cells(matrix);
  std::vector<Note> notes;
  if (cells.size() == 1) {
    notes.push_back(
        {"", fmt::format(
                 "At {}, the application answers {} requests/s.",
                 plan::isolation_words(cells[0]->isolation),
                 number_field(figure_of(cells[0]->summary.tps, &results::Estimate::mean)).text)});
  }
  Strings shares;
  for (auto level = matrix.levels.rbegin(); level != matrix.levels.rend(); ++level) {
    std::optional<double> most;
    for (const Cell* cell : level->cells) {
      if (!cell->runs.empty()) most = std::max(most.value_or(0), share_lost_to_conflicts(*cell));
    }
    if (!most) continue;
    const std::string share = (level->cells.size() > 1 ? "up to " : "") + percent_text(*most);
    shares.push_back(fmt::format("{}{} at {}", *most > 0 ? share : "none",
                                 shares.empty() ? " of the requests" : "", level->name));
  }
  if (shares.size() > 1) shares.back().insert(0, "and ");
  std::int64_t conflicts = 0;
  std::int64_t failures = 0;
  for (const Cell* cell : cells) {
    conflicts += results::conflicts_of(*cell);
    failures += cell->summary.conflicted;
  }
  if (failures > 0)
    notes.push_back({"", fmt::format("Conflicts failed {}.", join(shares, ", ")), Tone::bad});
  if (conflicts + failures == 0) notes.push_back({"", "The application met no conflict."});
  // A few fall on the other side of a run's start or end than their requests.
  if (4 * failures < 3 * conflicts) {
    notes.push_back(
        {"", fmt::format("The application retried after {} of {}, or answered with a "
                         "status below 500.",
                         with_commas(conflicts - failures), counted(conflicts, "conflict"))});
  }
  return notes;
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

const SectionKind routes_section{has_routes,   routes_summary, routes_text,
                                 routes_apart, routes_apart,   nullptr,
                                 nullptr,      nullptr,        price_in_failures};

}  // namespace pgconc::report
