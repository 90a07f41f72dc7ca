#pragma once

#include "../tables/change_log.hpp"
#include "actor.hpp"
#include "scripts.hpp"

namespace pgconc::explore {

/// Readies a session to watch plays. It knows tables by the names that the scripts do.
db::Session& make_observer(db::Session& session, const Place& place);

/// The connections to one copy of the data. Once a play has failed on it, it is of no more use.
struct Stage {
  /// Throws `RunError` or `Interrupted`. `scripts` and `stop` must outlive it.
  Stage(const Scripts& scripts, const Place& place, const db::Target& target, const Stop& stop);

  /// Gives the database the unique index that the trial needs, and no other of a fix.
  void provide_index(const Trial& trial);
  /// Moves the actors that have been started until all have ended.
  void make_moves(const Schedule& schedule, Deadlocks deadlocks, Play& play);
  /// As DISCARD ALL, which would also lose the connection's blocks of the sequences.
  void reset_session(std::size_t connection);

  db::Session session;  ///< for the change log, and to see who is blocked
  ChangeLog log;
  Stepper stepper;
  std::deque<Actor> actors;
  std::optional<db::Session> for_checks;
  std::array<std::string, most_transactions> levels;  ///< the latest SET of each connection
  std::array<std::set<Member>, most_transactions> prepared;

 private:
  void run_until_blocked(std::size_t mover, Play& play);
  void note_deadlock(std::size_t victim, Play& play);
  void take_answer(std::size_t connection, Play& play);

  const Scripts& scripts_;
  std::string settings_;
  Deadlocks deadlocks_ = Deadlocks::cancelled;
  UniqueKey index_;
};

}  // namespace pgconc::explore
