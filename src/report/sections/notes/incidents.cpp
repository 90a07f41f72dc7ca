#include "incidents.hpp"

#include <fmt/core.h>

namespace pgconc::report {

Strings describe_incidents(const results::Cell& cell) {
  Strings sentences;
  std::int64_t never_ran = 0;
  for (const results::Run& run : cell.runs) never_ran = std::max(never_ran, run.never_ran);
  if (never_ran > 0) {
    sentences.push_back(fmt::format(
        "{}{} of {} never ran: they were still waiting for a connection at the end. Their wait "
        "counts in the latency, which is therefore a lower bound.",
        cell.runs.size() > 1 ? "In one run, " : "", with_commas(static_cast<double>(never_ran)),
        counted(cell.clients, "client")));
  }
  if (const std::int64_t count = cell.summary.partly_committed; count > 0) {
    sentences.push_back(
        fmt::format("Of the transactions that did not end in a commit, {} had committed an earlier "
                    "part, or may have. The tables keep what that part wrote.",
                    with_commas(static_cast<double>(count))));
  }
  if (const std::int64_t count = cell.summary.unreplicated; count > 0) {
    sentences.push_back(fmt::format(
        "{} may not have reached the standby, since the wait for it was cancelled. Such commits "
        "count as committed.",
        counted(count, "commit")));
  }
  return sentences;
}

}  // namespace pgconc::report
