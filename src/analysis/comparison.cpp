#include "pgconc/analysis/comparison.hpp"

#include <set>

#include "matching.hpp"
#include "pgconc/analysis/baseline.hpp"

namespace pgconc::analysis {
namespace {

using results::Cell;

bool is_skipped(const Cell& cell) {
  return cell.status == results::Status::skipped;
}

std::vector<Match> matches_of(const std::vector<Pair>& pairs, const std::string& reference_name,
                              Pairing pairing) {
  const std::vector<results::Change> changes = judge(pairs, reference_name, pairing);
  const std::vector<results::Change> latencies = judge(pairs, reference_name, pairing, Judged::p99);
  std::vector<Match> matches;
  for (std::size_t i = 0; i < pairs.size(); ++i)
    matches.push_back({pairs[i], changes[i], latencies[i]});
  return matches;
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

  comparison.matches = matches_of(pairs, "the old cell", Pairing::none);
  comparison.differences = differences(before, after, pairs);
  return comparison;
}

Comparison compare_with_baseline(const results::Results& results,
                                 const results::Baseline& baseline) {
  Comparison comparison{&results, &results};
  const std::vector<Pair> pairs = baseline_pairs(results, baseline);
  comparison.matches = matches_of(pairs, "the baseline", Pairing::by_round);
  std::set<const Cell*> paired;
  for (const Pair& pair : pairs) paired.insert({pair.reference, pair.subject});
  for (const Cell& cell : results.cells) {
    if (paired.count(&cell) > 0) continue;
    const bool is_old = cell.conditions[baseline.axis] == baseline.value;
    (is_old ? comparison.only_before : comparison.only_after).push_back(&cell);
  }
  return comparison;
}

bool Match::has_set_pace() const {
  return analysis::has_set_pace(*reference) && analysis::has_set_pace(*subject);
}

}  // namespace pgconc::analysis
