#include <fmt/core.h>

#include "../model/labels.hpp"
#include "../model/value_formats.hpp"
#include "../sections/header.hpp"
#include "pgconc/report/report.hpp"

namespace pgconc::report {

Document plan_document(const results::Results& results) {
  const Matrix matrix(results);
  Strings axes = with_level(matrix.axes);
  // These are shown as they will be in effect, with their defaults worked out.
  const Strings load = {"threads", "clients", "connections"};
  for (const std::string& axis : load) axes = without_axis(axes, axis);
  Table table = labelled_table("", axes);
  for (const std::string& axis : load) table.columns.push_back({axis, true});

  Strings reasons;
  std::int64_t to_run = 0;
  double timed_ms = 0;
  for (const results::Cell* cell : matrix.cells) {
    std::vector<Field>& row = add_row(table, *cell, axes);
    for (const std::int64_t count : {cell->threads, cell->clients, cell->connections}) {
      row.push_back(count_field(count));
    }
    if (cell->status != results::Status::skipped) {
      ++to_run;
      timed_ms += cell->warmup_ms + cell->duration_ms.value_or(0);
      continue;
    }
    const std::string reason = cell->error.value_or("skipped");
    add_once(reasons, reason);
    const auto number = position_in(reasons, reason) + 1;
    row.push_back(text_field(fmt::format("skipped [{}]", number), Tone::muted));
  }
  if (!reasons.empty()) table.columns.push_back({"status"});
  for (std::vector<Field>& row : table.rows) row.resize(table.columns.size());

  Section section{"", {std::move(table)}};
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    section.add(Note{fmt::format("[{}]", i + 1), reasons[i]});
  }
  const std::int64_t repetitions = results.environment.repetitions;
  const auto minutes =
      static_cast<std::int64_t>(timed_ms * static_cast<double>(repetitions) / 60'000);
  Document document{"", header_lines(matrix), {std::move(section)}};
  document.header.push_back(
      {"Plan", fmt::format("{} to run, {} in all{}", counted(to_run, "cell"),
                           counted(to_run * repetitions, "run"),
                           minutes >= 1 ? ", at least " + counted(minutes, "minute") : "")});
  return document;
}

}  // namespace pgconc::report
