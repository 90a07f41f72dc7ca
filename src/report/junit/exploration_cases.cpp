#include <fmt/core.h>

#include <set>

#include "../sections/exploration/findings.hpp"
#include "pgconc/analysis/requirements.hpp"
#include "pgconc/report/report.hpp"
#include "test_cases.hpp"

namespace pgconc::report {
namespace {

using results::Exploration;
using results::RaceFinding;

TestCase finding_case(const results::Results& results, const Exploration& exploration,
                      const RaceFinding& finding) {
  const bool fails = analysis::breaks_requirement(results, exploration, finding);
  const char* const excuse = fails              ? ""
                             : finding.accepted ? "Accepted: "
                                                : "Found, but no --require forbids it: ";
  const Document details{
      "", {}, {{"", finding_blocks(exploration, finding, excuse, StepLayout::narrow)}}};
  const std::string source = finding.source.value_or("");
  return {"explore." + finding.harm,
          finding.id,
          fails ? TestCase::Outcome::failure : TestCase::Outcome::skipped,
          excuse + finding.summary,
          render(details, Format::table),
          source.substr(0, source.find(':'))};
}

Strings scripts_of(const Exploration& exploration) {
  Strings scripts = exploration.scripts;
  for (const auto& entry : exploration.lowest.value_or(plan::ScriptLevels()))
    add_once(scripts, entry.first);
  if (scripts.empty() && exploration.findings.empty() && exploration.untested.empty())
    scripts.push_back(exploration.task);
  return scripts;
}

}  // namespace

TestSuite exploration_suite(const results::Results& results, const Exploration& exploration) {
  using Outcome = TestCase::Outcome;
  const std::string name = results.further_explorations.empty() ? "" : " " + exploration.task;
  TestSuite suite{"pgconc explore" + name, exploration.elapsed_ms};
  std::set<std::string> told;
  for (const RaceFinding& finding : exploration.findings) {
    suite.cases.push_back(finding_case(results, exploration, finding));
    told.insert(finding.scripts.begin(), finding.scripts.end());
  }
  bool is_cut_short = !results.complete || exploration.error.has_value();
  for (const results::Untested& gap : exploration.untested) {
    suite.cases.push_back(
        {"explore.scripts", gap.script, gap.accepted ? Outcome::skipped : Outcome::error,
         fmt::format("Not tested{}: {}.", gap.accepted ? " (accepted)" : "", gap.reason)});
    told.insert(gap.script);
    is_cut_short = is_cut_short || gap.script == exploration.task;
  }
  for (const std::string& script : scripts_of(exploration)) {
    if (told.count(script) > 0) continue;
    suite.cases.push_back({"explore.scripts", script,
                           is_cut_short ? Outcome::skipped : Outcome::passed,
                           "The search did not finish."});
  }
  if (exploration.error)
    suite.cases.push_back({"pgconc", "finishes", Outcome::error, *exploration.error});
  return suite;
}

}  // namespace pgconc::report
