#include <fmt/core.h>

#include <set>

#include "pgconc/base/list.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::results {
namespace {

std::string harm_of(const CounterExample& anomaly) {
  const bool only_read = anomaly.name == "read skew" || anomaly.name == "read-only anomaly";
  return only_read ? "stale_read" : "wrong_data";
}

std::string sentence_of(const CounterExample& example, const RaceFinding& finding) {
  const std::string effect = finding.harm == "deadlock" ? "deadlock"
                             : finding.harm == "error"  ? "make a statement fail"
                             : example.name             ? "cause a " + *example.name
                                            : "give a result that no serial order gives";
  return fmt::format("Concurrent runs of {} can {}.", in_a_list(finding.scripts), effect);
}

/// A choice passed as a whole, so its fixes remove every anomaly at its level.
std::vector<Remedy> remedies_among(const std::vector<Choice>& choices, const RaceFinding& finding) {
  if (finding.harm == "deadlock" || finding.harm == "error") return {};
  for (const Choice& choice : choices) {
    if (choice.name != "for_update" || !choice.levels.empty() ||
        choice.isolation != finding.levels.front())
      continue;
    Strings scripts;
    for (const Fix& fix : choice.fixes) add_once(scripts, fix.script);
    const std::string summary =
        fmt::format("Read with FOR UPDATE, in one transaction, in {}.", in_a_list(scripts));
    return {{"for_update", summary, choice.fixes, choice.schedules}};
  }
  return {};
}

/// Without the cause, examples are one finding if they have the same harm and scripts.
void add_finding(Exploration& exploration, CounterExample& example, const std::string& harm,
                 const std::string& level) {
  const std::set<std::string> scripts(example.scripts.begin(), example.scripts.end());
  RaceFinding added{"", harm, "", {scripts.begin(), scripts.end()}, {}, {level}};
  added.id = harm + ":" + join(added.scripts, "+");
  std::vector<RaceFinding>& findings = exploration.findings;
  auto* finding = first_where(findings, [&](auto& each) { return each.id == added.id; });
  if (finding == nullptr) {
    added.summary = sentence_of(example, added);
    added.remedies = remedies_among(exploration.choices, added);
    finding = &findings.emplace_back(std::move(added));
  }
  add_once(finding->levels, level);
  for (const Departure& departure : example.departures) {
    if (departure.table) add_once(finding->tables, *departure.table);
  }
  example.findings = {finding->id};
}

std::optional<std::string> level_without(const Exploration& exploration,
                                         const RaceFinding& finding) {
  const auto concerns_it = [&](const Untested& gap) {
    return gap.script == exploration.task || contains(finding.scripts, gap.script);
  };
  if (exploration.error || any_of(exploration.untested, concerns_it)) return std::nullopt;
  std::optional<std::string> lowest;
  for (const ExploredLevel& level : exploration.levels) {
    if (contains(finding.levels, level.isolation)) {
      lowest.reset();
    } else if (!lowest && level.schedules > 0) {
      lowest = level.isolation;
    }
  }
  return lowest;
}

}  // namespace

void Exploration::add_missing_findings() {
  std::set<std::string> ids;
  for (const RaceFinding& finding : findings) ids.insert(finding.id);
  const std::size_t given = findings.size();
  for (ExploredLevel& level : levels) {
    for (auto* list : {&level.counter_examples, &level.deadlocks, &level.errors}) {
      for (CounterExample& example : *list) {
        if (any_of(example.findings, [&](auto& id) { return ids.count(id) > 0; })) continue;
        const std::string harm = list == &level.deadlocks ? "deadlock"
                                 : list == &level.errors  ? "error"
                                                          : harm_of(example);
        add_finding(*this, example, harm, level.isolation);
      }
    }
  }
  if (findings.size() == given) return;
  for (std::size_t i = given; i < findings.size(); ++i)
    findings[i].gone_at = level_without(*this, findings[i]);
  const Strings harms{"wrong_data", "deadlock", "error", "stale_read"};
  sort_by(findings, [&](const RaceFinding& each) { return position_in(harms, each.harm); });
}

}  // namespace pgconc::results
