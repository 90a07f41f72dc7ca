#include "counter_examples.hpp"

#include "../search/plain_names.hpp"
#include "describer.hpp"

namespace pgconc::explore {
namespace {

std::set<std::size_t> programs_in(const Race& finding) {
  std::set<std::size_t> programs;
  for (const Member& member : finding.trial.members) programs.insert(member.program);
  return programs;
}

}  // namespace

std::vector<results::CounterExample> counter_examples_of(const std::vector<const Race*>& findings,
                                                         const ScriptPlayer& player) {
  const Catalog& catalog = player.catalog();
  const auto rank = [&](const Race* finding) {
    const std::string name = plain_name_of(*finding, catalog);
    return std::pair(finding->trial.size(), name.empty() || finding->departures.empty());
  };
  std::vector<const Race*> ordered = findings;
  std::stable_sort(ordered.begin(), ordered.end(),
                   [&](const Race* a, const Race* b) { return rank(a) < rank(b); });
  std::vector<const Race*> kept;
  std::vector<results::CounterExample> examples;
  for (const Race* finding : ordered) {
    const std::set<std::string> tables = tables_at_fault(*finding, catalog);
    const auto tells_it_better = [&](const Race* other) {
      const std::set<std::string> theirs = tables_at_fault(*other, catalog);
      return programs_in(*other) == programs_in(*finding) &&
             std::includes(theirs.begin(), theirs.end(), tables.begin(), tables.end());
    };
    if (finding->kind == Race::Kind::anomaly && rank(finding).second &&
        std::any_of(kept.begin(), kept.end(), tells_it_better)) {
      continue;
    }
    kept.push_back(finding);
    examples.push_back(described(*finding, player));
  }
  return examples;
}

}  // namespace pgconc::explore
