#include "pgconc/analysis/comparison.hpp"

#include "matching.hpp"

namespace pgconc::analysis {
namespace {

using results::Cell;
using results::Verdict;

bool is_skipped(const Cell& cell) {
  return cell.status == results::Status::skipped;
}

/// Keeps "10%" from missing a ratio of 0.9 by a rounding error.
constexpr double tolerance = 1e-9;

void sort_into(Gate& gate, const Match& match) {
  const results::Change& change = match.change;
  if (change.verdict == Verdict::broken) {
    gate.broken.push_back(match.subject);
  } else if (change.detectable && change.ratio) {
    ++gate.judged;
    if (change.verdict == Verdict::slower && 1 - *change.ratio >= gate.threshold - tolerance) {
      gate.regressed.push_back(match.subject);
    } else if (!is_clear(change) && *change.detectable > gate.threshold) {
      gate.noisy.push_back(match.subject);
    }
  } else if (has_throughput(*match.reference) || !unfinished(*match.subject).empty()) {
    gate.unjudged.push_back(match.subject);
  }
}

}  // namespace

Comparison compare(const results::Results& before, const results::Results& after) {
  Comparison comparison{&before, &after};
  const std::vector<Identity> old_identities = identities(before);
  const std::vector<Identity> new_identities = identities(after);
  std::map<Identity, const Cell*> unmatched;
  for (std::size_t i = 0; i < before.cells.size(); ++i) {
    unmatched[old_identities[i]] = &before.cells[i];
  }

  std::vector<Pair> pairs;
  for (std::size_t i = 0; i < after.cells.size(); ++i) {
    const Cell& cell = after.cells[i];
    const auto partner = unmatched.extract(new_identities[i]);
    if (!partner) {
      comparison.only_after.push_back(&cell);
    } else if (!is_skipped(cell) || !is_skipped(*partner.mapped())) {
      pairs.push_back({partner.mapped(), &cell});
    }
  }
  for (std::size_t i = 0; i < before.cells.size(); ++i) {
    if (unmatched.count(old_identities[i]) > 0) comparison.only_before.push_back(&before.cells[i]);
  }

  const std::vector<results::Change> changes = judge(pairs, "the old cell");
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    comparison.matches.push_back({pairs[i], changes[i]});
  }
  comparison.differences = differences(before, after, pairs);
  return comparison;
}

Gate check_regressions(const Comparison& comparison, double threshold) {
  Gate gate{threshold};
  for (const Match& match : comparison.matches) sort_into(gate, match);
  for (const Cell* cell : comparison.only_after) {
    if (cell->status == results::Status::failed || !cell->checks_pass())
      gate.broken.push_back(cell);
  }
  if (!gate.regressed.empty() || !gate.broken.empty()) {
    gate.outcome = Gate::Outcome::failed;
  } else if (gate.judged > 0 && gate.unjudged.empty()) {
    gate.outcome = Gate::Outcome::passed;
  }
  return gate;
}

}  // namespace pgconc::analysis
