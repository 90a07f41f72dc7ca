#include <fmt/core.h>

#include "../sections.hpp"

namespace pgconc::report {
namespace {

/// "run 1 was on a; runs 2 to 4 were on b". Empty if all were on the server that its target names.
std::string describe_servers(const results::Results& results, const Cell& cell) {
  const auto is_its = [&](const results::TargetRecord& target) {
    return target.label == cell.conditions.text(plan::target_axis);
  };
  auto* const target = first_where(results.targets, is_its);
  const std::vector<results::Run>& runs = cell.runs;
  const auto was_elsewhere = [&](const results::Run& run) {
    const auto is_failover = [](const auto& event) { return event.what == "failover"; };
    return !run.server.empty() && run.server != target->name && none_of(run.events, is_failover);
  };
  if (target == nullptr || none_of(runs, was_elsewhere)) return {};
  Strings spans;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    while (end < runs.size() && runs[end].server == runs[first].server) ++end;
    spans.push_back(end - first == 1 ? fmt::format("run {} was on {}", end, runs[first].server)
                                     : fmt::format("runs {} to {} were on {}", first + 1, end,
                                                   runs[first].server));
  }
  return join(spans, "; ");
}

}  // namespace

Strings remarks_on(const results::Results& results, const Cell& cell) {
  Strings sentences = cell.notes;
  if (const std::string servers = describe_servers(results, cell); !servers.empty())
    sentences.insert(sentences.begin(), servers);
  std::int64_t never_ran = 0;
  for (const results::Run& run : cell.runs) never_ran = std::max(never_ran, run.never_ran);
  if (never_ran > 0) {
    sentences.push_back(fmt::format(
        "{}{} of {} never ran: they were still waiting for a connection at the end. Their wait "
        "counts in the latency, which is therefore a lower bound.",
        cell.runs.size() > 1 ? "In one run, " : "", with_commas(never_ran),
        counted(cell.clients, "client")));
  }
  if (const std::int64_t count = cell.summary.partly_committed; count > 0) {
    sentences.push_back(
        fmt::format("Of the transactions that did not end in a commit, {} had committed an earlier "
                    "part, or may have. The tables keep what that part wrote.",
                    with_commas(count)));
  }
  if (const std::int64_t count = cell.summary.unreplicated; count > 0) {
    sentences.push_back(fmt::format(
        "{} may not have reached the standby, since the wait for it was cancelled. Such commits "
        "count as committed.",
        counted(count, "commit")));
  }
  const std::string asked = plan::to_text(cell.condition(plan::isolation_axis));
  if (asked != cell.isolation) {
    sentences.push_back(fmt::format("really ran at {}, which the server gives for {}",
                                    plan::isolation_words(cell.isolation),
                                    plan::isolation_words(asked)));
  }
  return sentences;
}

NoteList general_notes(const results::Results& results) {
  return mapped(results.notes, [](const std::string& text) { return Note{"Note:", text}; });
}

}  // namespace pgconc::report
