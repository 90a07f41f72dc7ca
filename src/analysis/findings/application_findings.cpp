// Findings on the conflicts of a running application, which pgconc does not retry.

#include <fmt/core.h>

#include "evidence.hpp"

namespace pgconc::analysis {

MaybeFinding failed_requests(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  if (!results::runs_application(cell) || cell.summary.conflicted == 0) return std::nullopt;
  const auto route = greatest_by(cell.scripts, std::mem_fn(&results::Part::conflicted));
  if (route == cell.scripts.end()) return std::nullopt;
  const std::string text = fmt::format(
      "{} failed after a conflict, most often {}. Make the application retry a transaction that "
      "fails with SQLSTATE 40001 or 40P01",
      counted(cell.summary.conflicted, "request"), route->name);
  return Diagnosis{fraction(cell.summary.conflicted, cell.summary.ended()),
                   text + ", from its first statement.", text + "."};
}

MaybeFinding whole_table_conflicts(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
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
  return Diagnosis{fraction(conflicts, cell.summary.ended()), text};
}

}  // namespace pgconc::analysis
