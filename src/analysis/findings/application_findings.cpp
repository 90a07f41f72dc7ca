// Findings on the conflicts of a running application, which pgconc does not retry.

#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::analysis {

MaybeFinding failed_requests(const Evidence& evidence) {
  const results::Cell& cell = evidence.cell;
  if (!results::runs_application(cell) || cell.summary.conflicted == 0) return std::nullopt;
  std::vector<const results::Part*> routes;
  for (const results::Part& route : cell.scripts) routes.push_back(&route);
  sort_by(routes, [](const results::Part* route) { return -route->conflicted; });
  if (routes.empty()) return std::nullopt;
  const std::string facts =
      fmt::format("{} failed after a conflict, most often {}.",
                  counted(cell.summary.conflicted, "request"), routes.front()->name);
  const std::string remedy = " Make the application retry a transaction that fails with SQLSTATE ";
  return Diagnosis{facts + remedy + "40001 or 40P01, from its first statement.",
                   {},
                   "",
                   fraction(cell.summary.conflicted, cell.summary.ended()),
                   facts + remedy + "40001 or 40P01."};
}

MaybeFinding whole_table_conflicts(const Evidence& evidence) {
  const results::Cell& cell = evidence.cell;
  const std::int64_t conflicts = results::errors_with(cell, sqlstate::serialization_failure);
  if (!results::runs_application(cell) || !evidence.are_many(conflicts)) return std::nullopt;
  Strings names;
  for (const results::TableActivity& table : evidence.observed.tables) {
    if (table.predicate_locked > 0 && table.rows_written >= conflicts &&
        table.seq_scans >= conflicts)
      names.push_back(table.name);
  }
  if (names.empty()) return std::nullopt;
  const std::string text = fmt::format(
      "Sequential scans lock the whole of {}, so even requests for different rows can conflict. "
      "The server scans a table that is small, or lacks an index.",
      join(names, ", "));
  return Diagnosis{text, {}, "", fraction(conflicts, cell.summary.ended()), text};
}

}  // namespace pgconc::analysis
