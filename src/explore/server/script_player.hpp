#pragma once

#include "../play/player.hpp"
#include "../tables/sequences.hpp"
#include "activity.hpp"
#include "stage.hpp"

namespace pgconc::explore {

/// Plays scripts on a server.
class ScriptPlayer final : public Player {
 public:
  /// All of these must outlive it.
  ScriptPlayer(const Question& question, const Place& place, const Stop& stop);

  /// Keeps a task for as long as its programs.
  const workloads::Task& add_task(const workloads::TaskSource& source);
  /// Returns its number. `task` is the question's, or from `add_task`.
  std::size_t add_program(const workloads::Task& task, std::size_t script);
  const Program& program(std::size_t number) const { return programs_[number]; }
  const OperationFacts& operation(std::size_t number) const override { return programs_[number]; }
  const Activity& activity(std::size_t program) const { return activities_[program]; }
  const Question& question() const { return question_; }
  const Catalog& catalog() const override { return catalog_; }
  const Sequences& sequences() const { return sequences_; }

  /// Throws `OutOfTime` from that time on, or after so many plays in all.
  void end_at(TimePoint time, std::int64_t plays) {
    deadline_ = time;
    most_plays_ = plays;
  }
  void check_time() const override;
  Play play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) override;
  bool find_used_sequences() override { return stage_ && sequences_.find_used(stage_->stepper); }

  /// The SQL that readies a connection for its transaction.
  std::string preamble(const Trial& trial, std::size_t connection) const;
  /// Whether the server takes that parameter, counted from 0, for one of `Catalog::plain_types`.
  bool is_plain(const engine::WorkloadStatement& statement, std::size_t parameter) const {
    return plain_parameters_.count({statement.sql, parameter}) > 0;
  }
  std::int64_t plays() const { return plays_; }
  /// The names of those that were false from the start, and are ignored.
  const Strings& false_checks() const { return false_checks_; }

 private:
  void renew_stage();
  void leave_out(std::size_t program, const std::string& obstacle);
  void leave_out_if_invalid(std::size_t program, const Step& step);
  const Repertoire& repertoire_of(const Member& member);
  std::array<std::string, 2> readying(const Trial& trial, std::size_t connection) const;
  void prepare(const Trial& trial, std::size_t connection);
  void perform(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks, Play& play);
  Strings failed_checks(const results::Counters& counters);
  void conclude(const Trial& trial, Play& play);
  void put_back(Changes& changes);

  const Question& question_;
  const Place& place_;
  const Stop& stop_;
  std::deque<workloads::Task> tasks_;
  std::deque<Program> programs_;
  std::deque<Activity> activities_;
  /// By the task, and the level that overrides those of its scripts.
  std::map<std::pair<const workloads::Task*, std::string>, Repertoire> repertoires_;
  std::unique_ptr<Stage> stage_;  ///< null while the database needs to be renewed
  Catalog catalog_;
  Sequences sequences_;
  Duration renewal_time_{};
  /// Of the tables that some play has truncated.
  std::map<std::int64_t, std::vector<TableChanges::Version>> first_rows_;
  std::set<std::string> described_;
  std::set<std::pair<std::string, std::size_t>> plain_parameters_;
  bool can_hasten_deadlocks_ = true;
  const workloads::Task* checker_ = nullptr;
  Strings false_checks_;
  TimePoint deadline_ = TimePoint::max();
  std::int64_t plays_ = 0;
  std::int64_t most_plays_ = INT64_MAX;
};

}  // namespace pgconc::explore
