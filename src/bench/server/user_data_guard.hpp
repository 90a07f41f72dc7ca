#pragma once

#include "job_forecast.hpp"
#include "pgconc/workloads/checks.hpp"

namespace pgconc::bench {

/// Looks after what is the user's in one database: says what a job will do to it, asks for consent,
/// and keeps a run from being blamed for the state that it found.
class UserDataGuard {
 public:
  /// All of these must outlive it.
  UserDataGuard(const Job& job, site::ServerUnderTest& server, Listener& listener, Strings& notes);

  const db::Protection& protection() const { return protection_; }

  /// For each target that leads to the database, before anything is created there.
  /// Throws `UsageError` if the user says no, or has to say yes and cannot be asked.
  void before_job(const site::ServerUnderTest& target);

  /// Once the cell's tables are in place. Throws `RunError` if the user says no.
  void before_load(const plan::PlannedCell& cell, const workloads::CheckInputs& inputs,
                   bool tables_are_new);

  /// Runs the checks, and adds to `notes` what a reader of the cell's figures must know.
  workloads::CheckResults after_load(const plan::PlannedCell& cell,
                                     const workloads::CheckInputs& inputs, Strings& notes);

  /// Whether the latest run's scripts may have changed the user's rows.
  bool load_may_write() const { return !load_.written.empty() || !load_.routines.empty(); }

 private:
  /// Shows them, and asks unless the user has answered already.
  bool allows(const Strings& warnings);
  /// Empty if there is none, or if the user can be asked.
  std::string objection_to(const db::Forecast& unmeant) const;
  void announce_more(const plan::PlannedCell& cell);
  void note_unforeseen_writes(Strings& notes);
  void note_shared_data(const workloads::Task& task, Strings& notes) const;

  const Job& job_;
  db::Session& session_;
  Listener& listener_;
  db::Protection protection_;
  JobForecast announced_;
  std::optional<bool> consent_;

  // Of the run in progress.
  db::Forecast load_;
  std::map<std::string, std::int64_t> writes_before_;
  workloads::CheckRules check_rules_;
};

}  // namespace pgconc::bench
