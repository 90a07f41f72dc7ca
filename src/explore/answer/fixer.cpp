#include "fixer.hpp"

namespace pgconc::explore {
namespace {

/// These play the pairs, and the first trial of three and of four.
constexpr std::size_t passes_for_a_cure = 4;

}  // namespace

std::optional<std::size_t> Fixer::version_of(std::size_t original, const Edit& edit) {
  if (edit.is_empty()) return original;
  if (const auto known = versions_.find({original, edit}); known != versions_.end())
    return known->second ? std::optional(known->second->program) : std::nullopt;
  const Program& program = player_.program(original);
  // A task that C++ drives has no script that a user could change.
  const bool is_script = program.task->source.driver.empty();
  std::optional<Version> version;
  if (const std::optional<results::Fix> fix =
          is_script ? apply_edit(program, edit) : std::nullopt) {
    workloads::TaskSource source = program.task->source;
    source.scripts[program.position].file.text = fix->text;
    try {
      const std::size_t number = player_.add_program(player_.add_task(source), program.position);
      collisions_.meet_version(number, original);
      // The server refuses some, such as FOR UPDATE with an aggregate.
      if (player_.activity(number).has_committed() && !player_.is_left_out(number))
        version = Version{number, *fix};
    } catch (const UsageError&) {
      // The edit has broken the script.
    }
  }
  versions_.emplace(std::pair(original, edit), version);
  return version ? std::optional(version->program) : std::nullopt;
}

Members Fixer::edited(Members members, const Edits& edits) {
  for (Member& member : members) {
    if (const auto edit = edits.find(member.program); edit != edits.end())
      member.program = version_of(member.program, edit->second).value_or(member.program);
  }
  return members;
}

std::vector<results::Fix> Fixer::fixes_of(const Edits& edits) const {
  std::vector<results::Fix> fixes;
  for (const auto& [original, edit] : edits) {
    if (const std::optional<Version>& version = versions_.at({original, edit}))
      fixes.push_back(version->fix);
  }
  return fixes;
}

Edits Fixer::transactions_for(const std::vector<const Race*>& anomalies) {
  Edits edits;
  for (const Race* anomaly : anomalies) {
    for (std::size_t i = 0; i < anomaly->trial.size(); ++i) {
      const std::size_t program = anomaly->trial.members[i].program;
      if (anomaly->play.endings[i].transactions > 1 && version_of(program, {true}))
        edits[program] = {true};
    }
  }
  return edits;
}

/// The smallest first: one read, then all those of one script, then all.
std::vector<Edits> Fixer::locks_for(const Race& anomaly, const Edits& base) const {
  std::vector<std::pair<std::size_t, std::size_t>> reads;
  for (const Step& step : anomaly.play.steps) {
    const std::size_t number = anomaly.trial.members[step.connection].program;
    const Program& program = player_.program(number);
    const script::Command* const command =
        step.is_kept ? program.command_at(step.statement->location) : nullptr;
    if (command != nullptr && can_be_locked(*command))
      add_once<std::pair<std::size_t, std::size_t>>(
          reads, {number, command - program.script().commands.data()});
  }
  std::vector<Edits> candidates;
  std::map<std::size_t, Edits> by_script;
  Edits all = base;
  for (const auto& [program, command] : reads) {
    candidates.push_back(base);
    for (Edits* edits : {&candidates.back(), &by_script.emplace(program, base).first->second, &all})
      (*edits)[program].locked.insert(command);
  }
  for (const auto& entry : by_script) add_once(candidates, entry.second);
  if (!reads.empty()) add_once(candidates, all);
  return candidates;
}

bool Fixer::cures(const Edits& edits, const Race& anomaly) {
  for (const auto& [program, edit] : edits) {
    if (!version_of(program, edit)) return false;
  }
  Assignment involved;
  for (const Member& member : edited(anomaly.trial.members, edits)) add_once(involved, member);
  return search_.verify(involved, anomaly.trial.size() == 2 ? 2 : passes_for_a_cure);
}

Edits Fixer::with_locks(Edits base, const Assignment& assignment) {
  for (const Race* anomaly : search_.findings_of(assignment, Race::Kind::anomaly)) {
    if (cures(base, *anomaly)) continue;
    for (const Edits& candidate : locks_for(*anomaly, base)) {
      if (!cures(candidate, *anomaly)) continue;
      base = candidate;
      break;
    }
  }
  return base;
}

}  // namespace pgconc::explore
