#include "chooser.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

std::size_t level_number(const std::string& level) {
  const Strings& all = plan::isolation_levels();
  return position_in(all, level);
}

}  // namespace

Chooser::Chooser(const Scripts& scripts, Programs programs, Search& search, Fixer& fixer)
    : scripts_(scripts), programs_(std::move(programs)), search_(search), fixer_(fixer) {
  for (const std::string& level : scripts.question.levels) {
    Assignment& uniform = levels_.emplace_back();
    for (const std::size_t program : programs_) uniform.push_back(in_cell_at(program, level));
  }
}

/// As in a benchmark: a level that the script names, or that --level gives it, wins.
Member Chooser::in_cell_at(std::size_t number, const std::string& level) const {
  const Program& program = scripts_.program(number);
  const auto fixed = scripts_.question.fixed.find(program.name);
  if (fixed == scripts_.question.fixed.end()) return {number, level_number(level)};
  return {number, level_number(fixed->second), !program.named_level.empty()};
}

LevelOptions Chooser::options_with(const Edits& edits) {
  LevelOptions options;
  for (const std::size_t number : programs_) {
    const Program& program = scripts_.program(number);
    Members members;
    for (const std::string& level : scripts_.question.levels) {
      Member member = in_cell_at(number, program.takes_level ? level : program.named_level);
      member.overrides = program.takes_level && !program.named_level.empty();
      add_once(members, member);
    }
    if (!program.named_level.empty() && scripts_.question.fixed.count(program.name) == 0)
      add_once(members, {number, level_number(program.named_level), program.takes_level});
    std::sort(members.begin(), members.end());
    options.push_back(fixer_.edited(members, edits));
  }
  return options;
}

/// An earlier answer stays until a new one has been verified.
void Chooser::answer(std::size_t passes) {
  settle(candidates_[0], {}, passes);
  const std::vector<const Race*> anomalies = search_.races_of(levels_.front(), Race::Kind::anomaly);
  if (anomalies.empty()) return;
  const Edits transactions = fixer_.transactions_for(anomalies);
  if (!transactions.empty()) settle(candidates_[1], transactions, passes);
  const Edits locks = fixer_.with_locks(transactions, levels_.front());
  if (locks != transactions) settle(candidates_[2], locks, passes);
}

void Chooser::settle(Candidate& candidate, const Edits& edits, std::size_t passes) {
  const std::optional<Assignment> lowest = lowest_verified(options_with(edits), search_, passes);
  candidate = {edits, lowest};
}

std::int64_t Chooser::covered(const Assignment& assignment) const {
  return search_.transactions_covered(search_.coverage_of(assignment).passes);
}

/// An answer that has had fewer transactions than the levels did may be too good to be true.
bool Chooser::passes(const std::optional<Assignment>& assignment) const {
  const auto is_broken_by_edit = [&](const Member& member) {
    return scripts_.is_left_out(member.program) && !contains(programs_, member.program);
  };
  return assignment && none_of(*assignment, is_broken_by_edit) &&
         !search_.has_anomaly(*assignment) &&
         covered(*assignment) >= std::clamp<std::int64_t>(covered(levels_.front()), 2, 3);
}

std::string Chooser::level_of(const Member& member) const {
  const std::string& named = scripts_.program(member.program).named_level;
  return named.empty() || member.overrides ? plan::isolation_levels()[member.level] : named;
}

Strings Chooser::levels_in(const Assignment& assignment) const {
  Strings levels;
  for (const Member& member : assignment) levels.push_back(level_of(member));
  return levels;
}

/// Whether no script has a higher level in `some`.
bool Chooser::is_no_higher(const Assignment& some, const Assignment& others) const {
  return std::equal(some.begin(), some.end(), others.begin(),
                    [&](const Member& a, const Member& b) {
                      return level_number(level_of(a)) <= level_number(level_of(b));
                    });
}

results::Choice Chooser::choice_of(const Assignment& assignment, const Edits& edits) const {
  results::Choice choice;
  const Strings levels = levels_in(assignment);
  choice.isolation = *std::min_element(
      levels.begin(), levels.end(),
      [](const auto& a, const auto& b) { return level_number(a) < level_number(b); });
  for (std::size_t i = 0; i < assignment.size(); ++i) {
    const Program& program = scripts_.program(assignment[i].program);
    if (levels[i] != (program.named_level.empty() ? choice.isolation : program.named_level))
      choice.levels[program.name] = levels[i];
  }
  choice.name = choice.levels.empty() ? choice.isolation : "mixed";
  if (!edits.empty()) {
    const bool locks = any_of(edits, [](const auto& edit) { return !edit.second.locked.empty(); });
    choice.name = locks ? "for_update" : "begin";
  }
  choice.fixes = fixer_.fixes_of(edits);
  const Coverage coverage = search_.coverage_of(assignment);
  choice.schedules = coverage.schedules;
  choice.transactions = coverage.transactions;
  choice.deadlock = !search_.races_of(assignment, Race::Kind::deadlock).empty();
  choice.error = !search_.races_of(assignment, Race::Kind::error).empty();
  return choice;
}

/// The cheapest first. A fix is offered only if it lowers some script's level.
void Chooser::add_choices(results::Exploration& exploration) const {
  std::optional<Assignment> lowest = candidates_[0].lowest;
  exploration.covered = covered(levels_.front());
  if (passes(lowest)) exploration.covered = std::min(exploration.covered, covered(*lowest));
  std::vector<Assignment> plain;
  std::copy_if(levels_.begin(), levels_.end(), std::back_inserter(plain),
               [&](const Assignment& uniform) { return passes(uniform); });
  if (!passes(lowest)) lowest = plain.empty() ? std::nullopt : std::optional(plain.front());
  std::vector<results::Choice>& choices = exploration.choices;
  std::set<Strings> seen;
  for (const Assignment& uniform : plain) {
    if (seen.insert(levels_in(uniform)).second) choices.push_back(choice_of(uniform, {}));
  }
  if (lowest) {
    if (seen.count(levels_in(*lowest)) == 0)
      choices.insert(choices.begin(), choice_of(*lowest, {}));
    auto& by_script = exploration.lowest.emplace();
    for (const Member& member : *lowest)
      by_script[scripts_.program(member.program).name] = level_of(member);
  }
  for (const Candidate* fixed : {&candidates_[1], &candidates_[2]}) {
    if (!fixed->lowest || !passes(fixed->lowest) ||
        (lowest && is_no_higher(*lowest, *fixed->lowest)))
      continue;
    choices.insert(choices.begin(), choice_of(*fixed->lowest, fixed->edits));
    lowest = fixed->lowest;
  }
  // Choices become variants, each of which needs a name of its own.
  std::map<std::string, int> uses;
  for (results::Choice& choice : choices) {
    if (const int use = ++uses[choice.name]; use > 1) choice.name += fmt::format("_{}", use);
  }
}

}  // namespace pgconc::explore
