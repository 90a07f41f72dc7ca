#include "pgconc/analysis/gate.hpp"

namespace pgconc::analysis {
namespace {

/// What one figure of one cell shows, from the best to the worst.
enum class Standing { held, noisy, unjudged, regressed };

/// `threshold` is the share of the speed that may be lost.
Standing standing_of(const results::Change& change, double threshold) {
  // Keeps "10%" from missing a ratio of 0.9 by a rounding error.
  constexpr double tolerance = 1e-9;
  // Failures can make a p99 endless, which leaves a verdict and no ratio.
  const bool lost_enough = 1 - change.ratio.value_or(0) >= threshold - tolerance;
  if (change.verdict == results::Verdict::slower && lost_enough) return Standing::regressed;
  if (is_clear(change)) return Standing::held;
  if (!change.detectable) return Standing::unjudged;
  return *change.detectable > threshold ? Standing::noisy : Standing::held;
}

Standing standing_of_parts(Gate& gate, const Match& match) {
  const results::GateRules& rules = gate.rules;
  if (!rules.threshold && !rules.latency_threshold) return Standing::held;
  const double by_latency = rules.latency_threshold ? 1 - 1 / (1 + *rules.latency_threshold) : 1;
  Standing worst = Standing::held;
  for (const PartMatch& part : match.parts) {
    if (part.has_lost(std::min(rules.threshold.value_or(1), by_latency)) ||
        (part.is_script() && standing_of(part.latency, by_latency) == Standing::regressed)) {
      gate.slowed_parts.push_back(part);
      worst = Standing::regressed;
    } else if (part.reads_far_more && part.change.verdict == results::Verdict::too_few_runs) {
      worst = std::max(worst, Standing::unjudged);
    }
  }
  return worst;
}

void sort_into(Gate& gate, const Match& match) {
  if (match.change.verdict == results::Verdict::broken) return gate.broken.push_back(match.subject);
  const results::GateRules& rules = gate.rules;
  Standing worst = rules.threshold ? standing_of(match.change, *rules.threshold) : Standing::held;
  if (worst == Standing::regressed) gate.regressed.push_back(match.subject);
  // At a set pace, the noise of throughput is only that of the arrivals.
  if (worst == Standing::noisy && match.has_set_pace()) worst = Standing::held;
  if (rules.latency_threshold || (rules.threshold && match.has_set_pace())) {
    const Standing latency = standing_of(match.latency, 1 - 1 / (1 + gate.latency_threshold()));
    if (latency == Standing::regressed) gate.latency_regressed.push_back(match.subject);
    worst = std::max(worst, latency);
  }
  worst = std::max(worst, standing_of_parts(gate, match));
  if (!match.subject->untested.empty()) worst = std::max(worst, Standing::unjudged);
  if (worst == Standing::noisy) gate.noisy.push_back(match.subject);
  if (worst != Standing::unjudged) {
    ++gate.judged;
  } else if (has_throughput(*match.reference) || !unfinished(*match.subject).empty()) {
    gate.unjudged.push_back(match.subject);
  }
}

}  // namespace

std::string_view to_text(Gate::Outcome outcome) {
  constexpr std::string_view names[] = {"passed", "failed", "undecided"};
  return names[static_cast<std::size_t>(outcome)];
}

Gate check_regressions(const Comparison& comparison, const results::GateRules& rules) {
  Gate gate{rules};
  for (const Match& match : comparison.matches) sort_into(gate, match);
  for (const Cell* cell : comparison.only_after) {
    if (cell->status == results::Status::failed || !unsound(*cell).empty())
      gate.broken.push_back(cell);
  }
  const auto was_to_run = [](const Cell* cell) { return cell->status != results::Status::skipped; };
  gate.unmatched = filtered(comparison.only_before, was_to_run);
  append(gate.unmatched, filtered(comparison.only_after, was_to_run));
  if (!gate.regressed.empty() || !gate.broken.empty() || !gate.latency_regressed.empty() ||
      !gate.slowed_parts.empty() || (rules.needs_partners && !gate.unmatched.empty())) {
    gate.outcome = Gate::Outcome::failed;
  } else if (gate.judged > 0 && gate.unjudged.empty()) {
    gate.outcome = Gate::Outcome::passed;
  }
  return gate;
}

std::optional<Gate> baseline_gate(const results::Results& results) {
  if (!results.baseline || !results.gate) return std::nullopt;
  return check_regressions(compare_with_baseline(results, *results.baseline), *results.gate);
}

}  // namespace pgconc::analysis
