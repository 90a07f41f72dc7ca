#include "verdict.hpp"

#include <fmt/core.h>

#include <set>

#include "../terminal/console.hpp"
#include "pgconc/analysis/baseline.hpp"
#include "pgconc/report/report.hpp"
#include "pgconc/results/checks.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::cli {

Exit exit_for_results(const results::Results& results, const std::string& origin) {
  constexpr int most_lines = 10;
  int lines = 0;
  Exit exit = results.complete || (results.cells.empty() && !results.exploration)
                  ? Exit::done
                  : Exit::incomplete;
  const auto say = [&](const results::Cell& cell, const std::string& problem, Exit status) {
    exit = std::max(exit, status);
    if (++lines <= most_lines)
      print_error(origin + report::describe_cell(results, cell) + ": " + problem);
  };
  for (const results::Cell& cell : results.cells) {
    if (cell.status == results::Status::failed)
      say(cell, cell.error.value_or("failed"), Exit::incomplete);
    for (const results::Check& check : cell.checks) {
      if (check.ok && !results::is_undecided(check)) continue;
      say(cell,
          fmt::format("Check {}. Expected: {}. Found: {}", check.ok ? "undecided" : "failed",
                      check.name, check.detail),
          Exit::check_failed);
    }
    for (const results::Gap& gap : cell.untested) {
      const std::string reason = gap.kind == "outage" ? report::describe_outages(cell) : gap.reason;
      say(cell, report::label_of(gap) + " " + reason, Exit::incomplete);
    }
  }
  for (const results::Exploration* exploration : results.explorations()) {
    if (exploration->error) {
      print_error(*exploration->error);
      exit = std::max(exit, Exit::incomplete);
    }
    std::vector<results::Untested> gaps;
    std::copy_if(exploration->untested.begin(), exploration->untested.end(),
                 std::back_inserter(gaps), [](const auto& gap) { return !gap.accepted; });
    if (gaps.empty()) continue;
    exit = std::max(exit, Exit::incomplete);
    const results::Untested& first = gaps.front();
    const std::size_t others = gaps.size() - 1;
    print_error(fmt::format("{}{} was not tested: {}{}", origin, first.script, first.reason,
                            others == 0 ? "" : fmt::format(". The report lists {} more", others)));
  }
  if (lines > most_lines)
    print_error(fmt::format("and {} more, which the report lists", lines - most_lines));
  return exit;
}

Exit exit_for(const analysis::Gate& gate) {
  using Outcome = analysis::Gate::Outcome;
  std::set<const results::Cell*> worse(gate.regressed.begin(), gate.regressed.end());
  worse.insert(gate.broken.begin(), gate.broken.end());
  worse.insert(gate.latency_regressed.begin(), gate.latency_regressed.end());
  for (const analysis::PartMatch& part : gate.slowed_parts) worse.insert(part.cell);
  if (!gate.unmatched.empty()) {
    const std::string text = counted(static_cast<std::int64_t>(gate.unmatched.size()), "cell") +
                             " could not be compared, because the other side has no matching cell";
    gate.rules.needs_partners ? print_error(text)
                              : print_warning(text + ". To fail on that, add --fail-on-unmatched");
  }
  if (!worse.empty())
    print_error("REGRESSION in " + counted(static_cast<std::int64_t>(worse.size()), "cell"));
  if (gate.outcome == Outcome::passed) return Exit::done;
  if (gate.outcome == Outcome::failed) return Exit::check_failed;
  print_error("cannot tell whether anything regressed; the report says why");
  return Exit::incomplete;
}

Exit exit_for(const analysis::Criteria& criteria, const results::Results& results) {
  const Exit gate = criteria.gate ? exit_for(analysis::baseline_gate(results).value()) : Exit::done;
  if (criteria.requirements.empty() || analysis::meets_requirements(results)) return gate;
  print_error("REQUIREMENTS MISSED: " + join(results.requirements, ", "));
  return Exit::check_failed;
}

}  // namespace pgconc::cli
