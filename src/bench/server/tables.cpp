#include "tables.hpp"

#include <fmt/core.h>

#include "pgconc/bench/environment.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/workloads/setup_file.hpp"

namespace pgconc::bench {
namespace {

std::string text_of(const std::optional<workloads::CommandFile>& file,
                    const workloads::Variables& variables) {
  std::string text;
  if (!file) return text;
  for (const db::FileCommand& command : file->expand(variables, 0)) text += command.sql + ";";
  return text;
}

}  // namespace

TaskTables::TaskTables(const Job& job, site::ServerUnderTest& server, const Stop& stop,
                       Listener& listener, Strings& notes)
    : options_(job.options),
      session_(server.session()),
      target_(server.target()),
      stop_(stop),
      listener_(listener),
      guard_(job, server, listener, notes),
      kept_(job, guard_.protection().covers_tables()),
      search_path_(db::search_path_with(server.session(), job.options.schema)) {
  std::set<std::size_t> seen;
  for (const plan::PlannedCell& cell : job.plan.cells) {
    const workloads::Task& task = job.tasks[cell.task];
    if (!task.setup || !seen.insert(cell.task).second) continue;
    if (!schema_) schema_.emplace(server.session(), options_.schema).check_writable();
    if (target_.pooling() == pq::Pooling::transaction)
      db::check_poolable(task.setup->expand(workloads::variables_of(cell.conditions), 0));
    if (const auto* large = task.source.large_tables) large->check_for_clash(*schema_);
    if (task.source.built_in) {
      schema_->check_for_clash(kept_.group_of(task),
                               task.setup->expand(workloads::variables_of(cell.conditions), 0));
    }
  }
  if (schema_) kept_.claim(*schema_, session_, notes);
}

void TaskTables::prepare(const workloads::Task& task, const workloads::Variables& variables,
                         std::uint64_t seed, bool unlogged) {
  kept_.use(task);
  if (const auto* large = task.source.large_tables; large != nullptr && schema_) {
    large->provide({target_, session_, *schema_, stop_, available_cores()},
                   std::get<std::int64_t>(variables.at("scale")),
                   [&](const std::string& what, double done) { listener_.loading(what, done); });
    schema_->set_unlogged(large->group, unlogged);
  }
  task.source.built_in ? rebuild(task, variables, seed)
                       : prepare_users(task, variables, seed, unlogged);
  // Never the other way: these are new, and a set-up may have meant some to be unlogged.
  if (unlogged) schema_.value().set_unlogged(kept_.group_of(task), true);
}

void TaskTables::try_change(const workloads::Task& task, const std::string& sql) {
  build(task, workloads::parse_setup({"--try", sql}, {}).expand({}, 0));
}

void TaskTables::build(const workloads::Task& task, const std::vector<db::FileCommand>& commands) {
  if (!task.setup || !schema_) return reset_users_own_tables(commands);
  task.source.built_in ? schema_->build(kept_.group_of(task), commands)
                       : schema_->build_users(kept_.group_of(task), commands, guard_.protection());
}

Strings TaskTables::objects_of(const workloads::Task& task) const {
  Strings names;
  if (!task.setup || !schema_) return names;
  for (const db::Schema::Member& member : schema_->members()) {
    // A function may have the name of a table of the user's.
    if (member.group == kept_.group_of(task) &&
        (starts_with(member.shown, "table ") || starts_with(member.shown, "sequence ")))
      names.push_back(member.name);
  }
  return names;
}

void TaskTables::prepare_users(const workloads::Task& task, const workloads::Variables& variables,
                               std::uint64_t seed, bool unlogged) {
  std::string wanted = text_of(task.setup, variables);
  // A crash would have emptied them.
  if (unlogged) wanted += "unlogged since " + db::crash_mark(session_);
  // It is forgotten meanwhile, since a failure would leave the tables in no known state.
  const bool in_place = std::exchange(users_setup_, std::nullopt) == wanted;
  task.reset&& in_place ? build(task, task.reset->expand(variables, seed))
                        : rebuild(task, variables, seed);
  users_setup_ = std::move(wanted);
}

void TaskTables::rebuild(const workloads::Task& task, const workloads::Variables& variables,
                         std::uint64_t seed) {
  if (!task.setup || !schema_) return;
  const std::string group = kept_.group_of(task);
  schema_->drop_group(group);
  // The set-ups of one job may share names of tables, so only one is in place at a time.
  for (const std::string& other : kept_.own()) {
    if (!task.source.built_in && other != group && starts_with(other, db::users_group))
      schema_->drop_group(other);
  }
  build(task, task.setup->expand(variables, seed));
}

/// On a connection of its own, so that no setting or open transaction outlasts the file.
void TaskTables::reset_users_own_tables(const std::vector<db::FileCommand>& commands) const {
  if (target_.pooling() == pq::Pooling::transaction) db::demand_admin_target("--reset alone");
  std::optional<db::Session> session(std::in_place, target_, &stop_);
  session->lift_timeouts();
  if (options_.schema_was_named) {
    session->query("SELECT set_config('search_path', " + db::quote(search_path_) + ", false)");
  }
  db::run_reset(*session, commands, guard_.protection());
  // Its scans are reported as it exits, and must not be taken for the run's.
  db::close_and_await(session, session_);
}

results::Settings TaskTables::settings_for(const workloads::Task& task) const {
  results::Settings settings = task.source.settings;
  // Otherwise tables kept by an earlier run could hide the user's own.
  if (task.setup || options_.schema_was_named) settings["search_path"] = search_path_;
  return settings;
}

void TaskTables::remove(Strings& notes) {
  if (schema_) remove_tables(session_, *schema_, kept_.own(), notes);
}

void remove_tables(db::Session& session, db::Schema& schema, const std::set<std::string>& groups,
                   Strings& notes) {
  session.ignore_stop();
  try {
    session.recover();
    for (const std::string& kept : schema.drop(groups).kept)
      notes.push_back("pgconc left " + kept + ".");
  } catch (const RunError& error) {
    notes.push_back(
        fmt::format("pgconc could not remove its tables ({}). Run: pgconc drop", error.what()));
  }
}

}  // namespace pgconc::bench
