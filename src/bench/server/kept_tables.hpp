#pragma once

#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

/// Decides which of the groups in a schema are a job's own. What an earlier run of another task
/// kept stays until `pgconc drop`.
class KeptTables {
 public:
  /// Unless `is_users_database`, nothing in it outlasts the job.
  KeptTables(const Job& job, bool is_users_database);

  /// Tasks that share a set-up share its tables.
  std::string group_of(const workloads::Task& task) const;

  /// Before the first run. Throws `RunError` if the job would damage what another task kept.
  void claim(db::Schema& schema, db::Session& session, Strings& notes);

  /// The task's tables are about to be built, or used.
  void use(const workloads::Task& task);
  /// The groups that the job has used, and that no other task kept.
  const std::set<std::string>& own() const { return own_; }

 private:
  Strings groups_of(const workloads::Task& task) const;
  void claim_load(const workloads::LargeTables& large, db::Schema& schema, db::Session& session,
                  Strings& notes) const;
  void refuse_use_of_names(const workloads::Task& task,
                           const std::vector<db::Schema::Member>& members) const;

  const Job& job_;
  bool is_users_database_;
  std::map<std::string, Strings> tasks_;  ///< the job's, by group
  std::set<std::string> borrowed_;        ///< of those groups, the ones that other tasks kept
  std::set<std::string> own_;
};

}  // namespace pgconc::bench
