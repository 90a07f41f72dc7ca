#include "pgconc/analysis/comparison.hpp"

#include <fmt/core.h>

#include <set>

#include "matching.hpp"
#include "pgconc/analysis/baseline.hpp"

namespace pgconc::analysis {
namespace {

bool is_skipped(const Cell& cell) {
  return cell.status == results::Status::skipped;
}

/// The p99 of a few short runs can be too noisy for the test to see even a great rise. At a set
/// pace nothing else would show it, so the steadier median settles it, or else it stays open.
void settle_great_rise(results::Change& p99, const results::Change& median) {
  constexpr double great_rise = 3;
  if (p99.verdict != results::Verdict::no_clear_change || p99.ratio > 1 / great_rise) return;
  const bool is_confirmed = median.verdict == results::Verdict::slower;
  p99.verdict = is_confirmed ? results::Verdict::slower : results::Verdict::not_compared;
  p99.detectable.reset();
  p99.remark = is_confirmed ? "its p99 varies much between runs, but its median clearly rose too"
                            : fmt::format(
                                  "its p99 is {:.1f}× as high, but varies too much between runs "
                                  "for a verdict. Use more or longer runs",
                                  1 / p99.ratio.value_or(1));
}

std::vector<Match> matches_of(const std::vector<Pair>& pairs, const std::string& reference_name,
                              Pairing pairing) {
  const std::vector<results::Change> changes = judge(pairs, reference_name, pairing);
  const std::vector<results::Change> latencies = judge(pairs, reference_name, pairing, Judged::p99);
  const std::vector<results::Change> medians =
      judge(pairs, reference_name, pairing, Judged::median);
  std::vector<std::vector<PartMatch>> parts = judge_parts(pairs);
  std::vector<Match> matches;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    Match& match =
        matches.emplace_back(Match{pairs[i], changes[i], latencies[i], std::move(parts[i])});
    if (match.has_set_pace()) settle_great_rise(match.latency, medians[i]);
  }
  return matches;
}

}  // namespace

Comparison compare(const results::Results& before, const results::Results& after) {
  Comparison comparison{&before, &after};
  const std::vector<CellIdentity> old_identities = identities(before);
  const std::vector<CellIdentity> new_identities = identities(after);
  std::map<CellIdentity, const Cell*> unmatched;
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
