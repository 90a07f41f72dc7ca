#include "pgconc/analysis/accepted.hpp"

#include <set>

#include "pgconc/results/exploration.hpp"

namespace pgconc::analysis {
namespace {

void mark_finding(results::RaceFinding& finding, const Accepted& accepted) {
  bool is_listed = false;
  Strings unnamed = finding.scripts;
  for (const Accepted::Entry& entry : accepted.findings) {
    if (entry.id != finding.id) continue;
    is_listed = true;
    erase_if(unnamed,
             [&](auto& name) { return entry.scripts.empty() || contains(entry.scripts, name); });
  }
  finding.accepted = is_listed && unnamed.empty();
  finding.new_scripts = is_listed ? unnamed : Strings();
}

}  // namespace

void mark_accepted(results::Results& results, const Accepted& accepted) {
  std::vector<std::shared_ptr<results::Exploration>> explorations = results.further_explorations;
  explorations.push_back(results.exploration);
  std::set<std::string> ids;
  std::set<std::string> untested;
  for (const auto& exploration : explorations) {
    if (!exploration) continue;
    exploration->add_missing_findings();
    for (results::RaceFinding& finding : exploration->findings) {
      mark_finding(finding, accepted);
      ids.insert(finding.id);
    }
    for (results::Untested& gap : exploration->untested) {
      gap.accepted = contains(accepted.untested, gap.script);
      untested.insert(gap.script);
    }
  }
  Strings not_found;
  for (const Accepted::Entry& entry : accepted.findings) {
    if (ids.count(entry.id) == 0) add_once(not_found, entry.id);
  }
  for (const std::string& script : accepted.untested) {
    if (untested.count(script) == 0) add_once(not_found, script);
  }
  if (results.exploration) results.exploration->accepted_not_found = std::move(not_found);
}

}  // namespace pgconc::analysis
