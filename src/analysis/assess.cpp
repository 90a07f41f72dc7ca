#include "pgconc/analysis/assess.hpp"

#include "pgconc/analysis/baseline.hpp"
#include "pgconc/analysis/capacity.hpp"
#include "pgconc/analysis/findings.hpp"
#include "pgconc/analysis/gate.hpp"
#include "pgconc/analysis/order_entry.hpp"
#include "pgconc/analysis/precision.hpp"
#include "pgconc/analysis/tuning.hpp"
#include "pgconc/analysis/untested.hpp"
#include "pgconc/base/error.hpp"

namespace pgconc::analysis {
namespace {

Criteria recorded_in(const results::Results& results) {
  try {
    return {results.baseline, requirements_of(results), results.precision};
  } catch (const UsageError& error) {
    throw UsageError(std::string("the file's requirements: ") + error.what());
  }
}

void answer(results::Results& results, const Criteria& criteria) {
  if (criteria.baseline) apply_baseline(results, *criteria.baseline);
  if (!criteria.requirements.empty()) apply_requirements(results, criteria.requirements);
  if (criteria.precision) apply_precision(results, *criteria.precision);
  mark_untested(results);
  if (criteria.gate) results.gate = {*criteria.gate};
  if (const std::optional<Gate> gate = baseline_gate(results))
    results.gate->outcome = to_text(gate->outcome);
}

}  // namespace

void record(results::Results& results, const Criteria& criteria) {
  results.baseline = criteria.baseline;
  results.precision = criteria.precision;
  if (criteria.gate) results.gate = {*criteria.gate};
  for (const Requirement& one : criteria.requirements) results.requirements.push_back(one.text);
}

void assess(results::Results& results, const Criteria& criteria) {
  assess_order_entry(results);
  judge_tunings(results);
  if (!results.is_assessed) {
    const Criteria recorded = recorded_in(results);
    answer(results, recorded);
    explain(results);
    explain_capacities(results, recorded.requirements);
    results.is_assessed = true;
  }
  answer(results, criteria);
}

}  // namespace pgconc::analysis
