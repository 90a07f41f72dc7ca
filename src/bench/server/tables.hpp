#pragma once

#include "kept_tables.hpp"
#include "pgconc/bench/bench.hpp"
#include "user_data_guard.hpp"

namespace pgconc::bench {

/// Brings a task's tables to their starting state before each run, and removes them at the end.
/// If no task has a set-up, it creates, locks and drops nothing.
class TaskTables {
 public:
  /// Throws `RunError` if the schema is in use, or holds a name that a task needs.
  TaskTables(const Job& job, site::ServerUnderTest& server, const Stop& stop, Listener& listener,
             Strings& notes);

  void prepare(const workloads::Task& task, const workloads::Variables& variables,
               std::uint64_t seed, bool unlogged);

  /// Runs the SQL of --try, once the tables are prepared. They must be new for each run.
  void try_change(const workloads::Task& task, const std::string& sql);

  /// The names of those in the schema that the task's set-up created.
  Strings objects_of(const workloads::Task& task) const;

  static bool are_new_for_each_run(const workloads::Task& task) {
    return task.setup && !task.reset && task.source.large_tables == nullptr;
  }

  /// The settings under which the task's SQL runs, whatever the cell.
  results::Settings settings_for(const workloads::Task& task) const;

  UserDataGuard& guard() { return guard_; }

  /// As `remove_tables`, for the job's own groups.
  void remove(Strings& notes);

 private:
  void prepare_users(const workloads::Task& task, const workloads::Variables& variables,
                     std::uint64_t seed, bool unlogged);
  void rebuild(const workloads::Task& task, const workloads::Variables& variables,
               std::uint64_t seed);
  void build(const workloads::Task& task, const std::vector<db::FileCommand>& commands);
  void reset_users_own_tables(const std::vector<db::FileCommand>& commands) const;

  const Options& options_;
  db::Session& session_;
  const db::Target& target_;
  const Stop& stop_;
  Listener& listener_;
  UserDataGuard guard_;
  KeptTables kept_;
  std::string search_path_;
  std::optional<db::Schema> schema_;
  /// The user's set-up that is in place, as expanded; a reset may stand in for running it again.
  std::optional<std::string> users_setup_;
};

/// Drops these groups, even after a stop, and notes what it could not.
void remove_tables(db::Session& session, db::Schema& schema, const std::set<std::string>& groups,
                   Strings& notes);

}  // namespace pgconc::bench
