#include "kept_tables.hpp"

#include <fmt/core.h>

#include "pgconc/sql/names.hpp"

namespace pgconc::bench {
namespace {

/// FNV-1a. It is part of a mark, so it must be the same in every build and release.
std::uint64_t fingerprint_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

void add_object_names(const script::Script& script, std::set<std::string>& names) {
  for (const script::Command& command : script.commands) {
    for (const sql::Statement& statement : command.sql.statements())
      names.merge(unqualified_objects(statement));
  }
}

/// A mark of the first release names no task. A group that is named for one has no other.
bool was_built_for(const db::Schema::Member& member, const std::string& task) {
  if (member.tasks.empty()) return contains(split(member.group, '/'), task);
  return contains(member.tasks, task);
}

}  // namespace

KeptTables::KeptTables(const Job& job, bool is_users_database)
    : job_(job), is_users_database_(is_users_database) {
  for (const plan::PlannedCell& cell : job.plan.cells) {
    const workloads::Task& task = job.tasks[cell.task];
    if (!cell.skip_reason.empty()) continue;
    for (const std::string& group : groups_of(task)) add_once(tasks_[group], task.source.name);
  }
}

std::string KeptTables::group_of(const workloads::Task& task) const {
  if (task.source.built_in) return task.setup.value().script().name;
  if (!is_users_database_) return db::users_group;
  return fmt::format("{} {:016x}", db::users_group, fingerprint_of(task.source.setup.value().text));
}

Strings KeptTables::groups_of(const workloads::Task& task) const {
  if (!task.setup) return {};
  Strings groups = {group_of(task)};
  if (const auto* large = task.source.large_tables) groups.push_back(large->group);
  return groups;
}

void KeptTables::claim(db::Schema& schema, db::Session& session, Strings& notes) {
  if (!is_users_database_) return;
  for (const auto& [group, tasks] : tasks_) schema.dedicate(group, tasks);
  const std::vector<db::Schema::Member> members = schema.members();
  for (const db::Schema::Member& member : members) {
    const auto wanted = tasks_.find(member.group);
    if (wanted == tasks_.end() || starts_with(member.group, db::users_group)) continue;
    const auto is_its = [&](const std::string& task) { return was_built_for(member, task); };
    if (any_of(wanted->second, is_its)) continue;
    borrowed_.insert(member.group);
    schema.dedicate(member.group, member.tasks);
  }
  for (const auto* large : workloads::all_large_tables()) {
    if (tasks_.count(large->group) > 0) claim_load(*large, schema, session, notes);
  }
  for (const workloads::Task& task : job_.tasks) {
    if (task.setup && !task.source.built_in) refuse_use_of_names(task, members);
  }
}

/// A load may have taken hours, so none goes without a word.
void KeptTables::claim_load(const workloads::LargeTables& large, db::Schema& schema,
                            db::Session& session, Strings& notes) const {
  std::optional<std::int64_t> kept;
  try {
    kept = large.loaded_scale(session, schema);
  } catch (const db::SqlError&) {
    // Tables that this role cannot read are no load of its own.
  }
  const auto replaces_it = [&](const plan::PlannedCell& cell) {
    return job_.tasks[cell.task].source.large_tables == &large && cell.skip_reason.empty() &&
           cell.conditions.integer("scale") != kept;
  };
  if (!kept || none_of(job_.plan.cells, replaces_it)) return;
  const std::string load = fmt::format("load of {} (--scale {})", large.contents(*kept), *kept);
  if (borrowed_.count(large.group) > 0) {
    throw RunError(fmt::format(
        "this run would replace the {} that an earlier run kept. Give the same --scale or another "
        "--schema, or remove the kept tables with pgconc drop",
        load));
  }
  add_once(notes,
           fmt::format("This run replaces the kept {}, since it has another --scale.", load));
}

/// The schema is first on the task's search path, so a kept table would take the place of the one
/// that the task creates, or of the user's own.
void KeptTables::refuse_use_of_names(const workloads::Task& task,
                                     const std::vector<db::Schema::Member>& members) const {
  if (members.empty()) return;
  std::set<std::string> names;
  for (const script::Script& script : task.scripts) add_object_names(script, names);
  for (const workloads::CommandFile& check : task.checks) add_object_names(check.script(), names);
  for (const auto* file : {&task.setup, &task.reset}) {
    if (*file) add_object_names((*file)->script(), names);
  }
  for (const db::Schema::Member& member : members) {
    if (tasks_.count(member.group) == 0 && names.count(member.name) > 0)
      throw RunError(db::say_kept_is_in_the_way(member.shown));
  }
}

void KeptTables::use(const workloads::Task& task) {
  for (const std::string& group : groups_of(task)) {
    if (borrowed_.count(group) == 0) own_.insert(group);
  }
}

}  // namespace pgconc::bench
