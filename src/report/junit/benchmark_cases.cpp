#include <fmt/core.h>

#include "../sections/changes/comparisons.hpp"
#include "pgconc/analysis/requirements.hpp"
#include "pgconc/report/report.hpp"
#include "pgconc/results/checks.hpp"
#include "test_cases.hpp"

namespace pgconc::report {
namespace {

using Outcome = TestCase::Outcome;

TestCase run_case(const results::Results& results, const Cell& cell) {
  TestCase run{"benchmark.runs", describe_cell(results, cell)};
  Strings problems;
  if (cell.status == results::Status::failed) problems.push_back(cell.error.value_or("failed"));
  for (const results::Gap& gap : cell.untested)
    problems.push_back(label_of(gap) + " " + gap.reason);
  if (!problems.empty()) {
    run.outcome = Outcome::error;
    run.message = join(problems, "; ");
  } else if (cell.status != results::Status::ok) {
    run.outcome = Outcome::skipped;
    run.message = cell.error.value_or(std::string(to_text(cell.status)));
  }
  return run;
}

std::string misses_of(const results::Compliance& compliance) {
  Strings misses;
  if (!compliance.remark.empty()) misses.push_back(compliance.remark);
  for (const results::RequirementResult& mark : compliance.marks) {
    if (mark.ok) continue;
    const std::string figure =
        number_field(mark.measured).text + (mark.unit == "ms" ? " ms" : mark.unit);
    misses.push_back(
        fmt::format("missed {}: {}", mark.requirement, mark.measured ? figure : "not measured"));
  }
  return join(misses, "; ");
}

std::string change_in(const char* figure, const results::Change& change, bool is_time) {
  if (!change.ratio) return fmt::format("{} is clearly worse", figure);
  return fmt::format("{} changed by {:+.0f}%", figure,
                     100 * ((is_time ? 1 / *change.ratio : *change.ratio) - 1));
}

TestCase match_case(const analysis::Gate& gate, const analysis::Match& match, std::string name) {
  const auto judged = [&](Outcome outcome, const std::string& message) {
    const std::string& remark = match.change.remark;
    return TestCase{"benchmark.gate", name, outcome,
                    message + (remark.empty() ? "" : ": " + remark)};
  };
  const Cell* const cell = match.subject;
  if (contains(gate.broken, cell)) return judged(Outcome::failure, "The cell broke");
  if (contains(gate.regressed, cell))
    return judged(Outcome::failure, change_in("Throughput", match.change, false));
  if (contains(gate.latency_regressed, cell))
    return judged(Outcome::failure, change_in("p99", match.latency, true));
  const PartMatches slowed =
      filtered(gate.slowed_parts, [&](auto& part) { return part.cell == cell; });
  if (!slowed.empty()) return judged(Outcome::failure, describe_slowed(slowed, {}));
  if (contains(gate.unjudged, cell))
    return judged(Outcome::error, "Cannot tell whether it regressed");
  if (!analysis::has_throughput(*match.reference))
    return judged(Outcome::skipped, "There is nothing to compare with");
  return judged(Outcome::passed, "");
}

}  // namespace

TestSuite cells_suite(const results::Results& results) {
  TestSuite suite{"pgconc benchmark"};
  for (const Cell& cell : results.cells) {
    for (const results::Run& run : cell.runs) suite.elapsed_ms += run.elapsed_ms;
    suite.cases.push_back(run_case(results, cell));
    for (const results::Check& check : cell.checks) {
      const bool holds = check.ok && !results::is_undecided(check);
      suite.cases.push_back(
          {"benchmark.checks", fmt::format("{}: {}", describe_cell(results, cell), check.name),
           holds ? Outcome::passed : Outcome::failure,
           fmt::format("Check {}. Expected: {}. Found: {}", check.ok ? "undecided" : "failed",
                       check.name, check.detail)});
    }
  }
  return suite;
}

TestSuite requirements_suite(const results::Results& results) {
  TestSuite suite{"pgconc requirements"};
  for (const analysis::PoolSweep& sweep : analysis::pool_sweeps(results)) {
    for (const Cell* cell : sweep.cells) {
      const results::Compliance& compliance = cell->compliance.value();
      // One pool that passes is enough.
      const bool is_excused = sweep.smallest_passing != nullptr;
      suite.cases.push_back(
          {"benchmark.requirements", describe_cell(results, *cell),
           compliance.ok ? Outcome::passed
           : is_excused  ? Outcome::skipped
                         : Outcome::failure,
           (is_excused ? "Another pool passes. This one " : "The cell ") + misses_of(compliance)});
    }
  }
  return suite;
}

TestSuite gate_suite(const analysis::Gate& gate, const analysis::Comparison& comparison) {
  TestSuite suite{"pgconc gate"};
  for (const analysis::Match& match : comparison.matches)
    suite.cases.push_back(
        match_case(gate, match, describe_cell(*comparison.after, *match.subject)));
  for (const Cell* cell : gate.unmatched) {
    const bool is_new = contains(comparison.only_after, cell);
    const bool broke = contains(gate.broken, cell);
    suite.cases.push_back({"benchmark.gate",
                           describe_cell(is_new ? *comparison.after : *comparison.before, *cell),
                           broke || gate.rules.needs_partners ? Outcome::failure : Outcome::skipped,
                           broke ? "The cell broke" : "The other side has no matching cell"});
  }
  if (gate.outcome == analysis::Gate::Outcome::undecided && gate.unjudged.empty())
    suite.cases.push_back({"pgconc", "gate", Outcome::error, "No cell could be compared"});
  return suite;
}

}  // namespace pgconc::report
