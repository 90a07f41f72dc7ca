#pragma once

#include "../tables/sequences.hpp"
#include "actor.hpp"
#include "pgconc/explore/explore.hpp"
#include "program.hpp"
#include "shared_core.hpp"

namespace pgconc::explore {

/// Ends the search, between two schedules.
struct OutOfTime : std::exception {};

/// Plays schedules, each from the same rows. Any call may throw `RunError` or `Interrupted`, after
/// which it can play no more.
class Player {
 public:
  /// All of these must outlive it.
  Player(const Question& question, const Place& place, const Stop& stop);

  /// Keeps a task for as long as its programs.
  const workloads::Task& add_task(const workloads::TaskSource& source);
  /// Returns its number. `task` is the question's, or from `add_task`.
  std::size_t add_program(const workloads::Task& task, std::size_t script);
  const Program& program(std::size_t number) const { return programs_[number]; }
  const Catalog& catalog() const { return catalog_; }
  plan::Protocol protocol() const { return question_.protocol; }
  Sequences& sequences() { return sequences_; }

  /// Throws `OutOfTime` from that time on, or after so many plays in all.
  void end_at(TimePoint time, std::int64_t plays) {
    deadline_ = time;
    most_plays_ = plays;
  }
  void check_time() const;

  Play play(const Trial& trial, const Schedule& schedule,
            Stepper::Deadlocks deadlocks = Stepper::Deadlocks::cancelled);

  /// As `Sequences::find_used`.
  bool find_used_sequences() { return sequences_.find_used(stepper_); }
  /// The SQL that readies a connection for its transaction.
  std::string preamble(const Trial& trial, std::size_t connection) const;
  /// Whether the program has committed in any schedule, and otherwise an error that it had.
  bool has_committed(std::size_t program) const { return committed_.count(program) > 0; }
  std::string an_error_of(std::size_t program) const;
  std::int64_t plays() const { return plays_; }
  /// The names of those that were false from the start, and are ignored.
  const Strings& false_checks() const { return false_checks_; }

 private:
  engine::Workload& workload_of(const Member& member);
  std::array<std::string, 2> readying(const Trial& trial, std::size_t connection) const;
  void prepare(const Trial& trial, std::size_t connection);
  void reset_session(std::size_t connection);
  void make_moves(const Schedule& schedule, Stepper::Deadlocks deadlocks, Play& play);
  void run_until_blocked(std::size_t mover, Stepper::Deadlocks deadlocks, Play& play);
  void take_answer(std::size_t connection, Play& play);
  Strings failed_checks(const results::Counters& counters);
  void conclude(const Trial& trial, Play& play);

  const Question& question_;
  const Place& place_;
  db::Session session_;
  Catalog catalog_;
  ChangeLog log_;
  Sequences sequences_;
  std::deque<workloads::Task> tasks_;
  std::deque<Program> programs_;
  /// By the task, and the level that overrides those of its scripts.
  std::map<std::pair<const workloads::Task*, std::string>, std::unique_ptr<engine::Workload>>
      workloads_;
  Stepper stepper_;
  std::deque<Actor> actors_;
  std::optional<SharedCore> core_;
  std::array<std::string, most_transactions> levels_;  ///< the latest SET of each connection
  std::array<std::set<Member>, most_transactions> prepared_;
  bool can_hasten_deadlocks_ = true;
  const workloads::Task* checker_ = nullptr;
  Strings false_checks_;
  std::set<std::size_t> committed_;
  std::map<std::size_t, std::string> errors_;
  TimePoint deadline_ = TimePoint::max();
  std::int64_t plays_ = 0;
  std::int64_t most_plays_ = INT64_MAX;
};

}  // namespace pgconc::explore
