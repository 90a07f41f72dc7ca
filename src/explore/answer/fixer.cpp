#include "fixer.hpp"

#include <fmt/core.h>

#include "pgconc/base/list.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::explore {
namespace {

Members distinct(const Members& members) {
  Members each_once;
  for (const Member& member : members) add_once(each_once, member);
  return each_once;
}

/// Those that could show that race again.
std::size_t passes_for(const Race& race) {
  if (race.trial.size() == most_transactions) return passes_for_fours;
  return race.trial.size() > 2 || race.departures.empty() ? passes_for_checks : passes_for_pairs;
}

}  // namespace

std::optional<std::size_t> Fixer::version_of(std::size_t original, const Edit& edit) {
  if (const auto known = versions_.find({original, edit}); known != versions_.end())
    return known->second ? std::optional(known->second->program) : std::nullopt;
  const Program& program = scripts_.program(original);
  // A task that C++ drives has no script that a user could change.
  const bool is_script = program.task->source.driver.empty() && !program.is_migration;
  std::optional<Version> version;
  if (const std::optional<results::Fix> fix =
          is_script ? apply_edit(program, edit) : std::nullopt) {
    try {
      const std::size_t number = scripts_.add_version(original, fix->text, edit.index);
      collisions_.meet({number});
      // The server refuses some, such as FOR UPDATE with an aggregate.
      if (!scripts_.is_left_out(number) && crew_.experience().activities.at(number).has_committed())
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
    if (const std::optional<Version>& version = versions_.at({original, edit});
        version && !version->fix.diff.empty())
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

/// With no concurrency, the edited scripts must do what the user's do.
bool Fixer::changes_nothing_else(const Edits& edits, const Race& race) {
  Trial trial = race.trial;
  trial.purpose = Trial::Purpose::race;
  Trial other = trial;
  other.members = edited(trial.members, edits);
  bool is_same = false;
  const auto job = [&](std::size_t, Judge& judge) {
    const Order order = race.play.replay().priority;
    const std::shared_ptr<const Play> before = judge.serial(trial, order);
    const std::shared_ptr<const Play> after = judge.serial(other, order);
    is_same = table_differences(*before, *after, judge.noise_of(trial)).empty() &&
              before->survivors() == after->survivors();
    return true;
  };
  crew_.run(1, job, [](std::size_t) {});
  return is_same;
}

bool Fixer::passes(const Edits& edits, const Members& members, const Race& race,
                   const Objection& objection) {
  Programs versions;
  for (const auto& [program, edit] : edits) {
    const std::optional<std::size_t> version = version_of(program, edit);
    if (!version) return false;
    versions.push_back(*version);
  }
  const Members involved = edited(race.trial.members, edits);
  return involved != race.trial.members &&
         search_.verify_part(distinct(edited(members, edits)), passes_for(race), versions,
                             objection);
}

/// `base` itself if that is enough.
std::optional<Edits> Fixer::cure(const Race& race, const Edits& base, Candidates candidates,
                                 const Objection& objection) {
  if (passes(base, race.trial.members, race, objection)) return base;
  for (const Edits& edits : candidates(race, base, scripts_)) {
    if (passes(edits, race.trial.members, race, objection)) return edits;
  }
  return std::nullopt;
}

Edits Fixer::with_locks(Edits base, const Assignment& assignment) {
  for (const Race* anomaly : search_.races_of(assignment, Race::Kind::anomaly))
    base = cure(*anomaly, base, row_locks_for, is_anomaly).value_or(base);
  return base;
}

void Fixer::add_remedies(const Cause& cause, const Assignment& assignment,
                         std::vector<results::Remedy>& remedies) {
  std::vector<const Race*> races;
  std::set<std::string> others;
  for (const Race* race : search_.races_of(assignment)) {
    for (const Cause& each : race->causes) others.insert(each.key);
    if (race->has_cause(cause.key)) races.push_back(race);
  }
  others.erase(cause.key);
  std::vector<Candidates> kinds = {atomic_updates_for, row_locks_for, unique_indexes_for};
  if (cause.kind == Cause::Kind::deadlock) kinds = {lock_orders_for};
  if (cause.kind == Cause::Kind::error) kinds = {row_locks_for};
  for (const Candidates kind : kinds) {
    const auto is_harmful = [&](const Cause& each) {
      // That is how a unique index stops the second transaction.
      const bool is_meant = kind == unique_indexes_for && each.detail == sqlstate::unique_violation;
      return others.count(each.key) == 0 && !is_meant &&
             (each.kind != Cause::Kind::stale_read || cause.kind == each.kind);
    };
    const Objection objection = [&](const Race& race) { return any_of(race.causes, is_harmful); };
    std::optional<Edits> edits = kind == row_locks_for ? transactions_for(races) : Edits();
    for (std::size_t i = 0; edits && i < races.size(); ++i)
      edits = cure(*races[i], *edits, kind, objection);
    if (edits && changes_nothing_else(*edits, *races[0]) &&
        passes(*edits, assignment, *races[0], objection))
      remedies.push_back(remedy_of(*edits, assignment));
  }
}

results::Remedy Fixer::remedy_of(const Edits& edits, const Assignment& assignment) {
  std::map<std::string, Strings> places;
  Strings wrapped;
  for (const auto& entry : edits) {
    const Program& program = scripts_.program(entry.first);
    const Edit& edit = entry.second;
    const auto add = [&](const char* kind, std::size_t command) {
      places[kind].push_back(program.script().commands[command].location.brief());
    };
    for (const std::size_t command : edit.locked) add("for_update", command);
    for (const auto& each : edit.inlined) add("atomic_update", each.first);
    for (const auto& each : edit.preceded) add("lock_order", each.first);
    if (edit.adds_transaction) wrapped.push_back(program.name);
  }
  results::Remedy remedy{"transaction", "Put BEGIN and COMMIT around " + in_a_list(wrapped),
                         fixes_of(edits), search_.coverage_of(edited(assignment, edits)).schedules};
  if (const UniqueKey& index = edits.begin()->second.index; !index.table.empty()) {
    remedy.kind = "unique_index";
    remedy.summary = fmt::format("CREATE UNIQUE INDEX ON {} ({}), and handle its error",
                                 index.table, index.columns);
  } else if (!places.empty()) {
    remedy.kind = places.begin()->first;
    const std::string where = in_a_list(places.begin()->second);
    remedy.summary = remedy.kind == "atomic_update"
                         ? "Compute the new value within the UPDATE at " + where
                     : remedy.kind == "lock_order" ? "Lock the rows in one order, before " + where
                     : wrapped.empty()             ? "Add FOR UPDATE at " + where
                                       : remedy.summary + ", and add FOR UPDATE at " + where;
  }
  remedy.summary += ".";
  return remedy;
}

}  // namespace pgconc::explore
