#include "servers.hpp"

#include <fmt/core.h>

namespace pgconc::report {

std::string describe_servers(const results::Results& results, const results::Cell& cell) {
  const auto is_its = [&](const results::TargetRecord& target) {
    return target.label == cell.conditions.text(plan::target_axis);
  };
  const auto target = std::find_if(results.targets.begin(), results.targets.end(), is_its);
  const std::vector<results::Run>& runs = cell.runs;
  const auto was_elsewhere = [&](const results::Run& run) {
    const auto is_failover = [](const auto& event) { return event.what == "failover"; };
    return !run.server.empty() && run.server != target->name &&
           std::none_of(run.events.begin(), run.events.end(), is_failover);
  };
  if (target == results.targets.end() || std::none_of(runs.begin(), runs.end(), was_elsewhere))
    return {};
  Strings spans;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    while (end < runs.size() && runs[end].server == runs[first].server) ++end;
    spans.push_back(end - first == 1 ? fmt::format("run {} was on {}", end, runs[first].server)
                                     : fmt::format("runs {} to {} were on {}", first + 1, end,
                                                   runs[first].server));
  }
  return join(spans, "; ");
}

}  // namespace pgconc::report
