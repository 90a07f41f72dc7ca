#include <fmt/core.h>

#include "../sections/sections.hpp"

namespace pgconc::report {

Document plan_document(const results::Results& results) {
  const Matrix matrix(results);
  // These are shown as they will be in effect, with their defaults worked out.
  TableBuilder table("",
                     without_axes(with_level(matrix.axes), {"threads", "clients", "connections"}));
  Strings reasons;
  std::int64_t to_run = 0;
  double timed_ms = 0;
  for (const Cell& cell : results.cells) {
    std::string status;
    if (cell.status == results::Status::skipped) {
      const std::string reason = cell.error.value_or("skipped");
      add_once(reasons, reason);
      status = fmt::format("skipped [{}]", position_in(reasons, reason) + 1);
    } else {
      ++to_run;
      timed_ms += cell.warmup_ms + cell.duration_ms.value_or(0);
    }
    table.start_row(cell);
    table.count("threads", cell.threads);
    table.count("clients", cell.clients);
    table.count("connections", cell.connections);
    table.remark("status", text_field(status, Tone::muted));
  }

  Section section{"", table.blocks()};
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
