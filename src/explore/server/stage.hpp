#pragma once

#include "../tables/change_log.hpp"
#include "actor.hpp"
#include "question.hpp"
#include "shared_core.hpp"

namespace pgconc::explore {

/// The connections to one copy of the data. Once a play has failed on it, it is of no more use.
struct Stage {
  /// Throws `RunError` or `Interrupted`. `place` and `stop` must outlive it.
  Stage(const Question& question, const Place& place, const Stop& stop);

  /// Moves the actors that have been started until all have ended.
  void make_moves(const Schedule& schedule, Deadlocks deadlocks, Play& play);
  /// As DISCARD ALL, which would also lose the connection's blocks of the sequences.
  void reset_session(std::size_t connection);

  db::Session session;  ///< for the change log, and to see who is blocked
  Catalog catalog;
  ChangeLog log;
  Stepper stepper;
  std::deque<Actor> actors;
  std::optional<db::Session> for_checks;
  std::array<std::string, most_transactions> levels;  ///< the latest SET of each connection
  std::array<std::set<Member>, most_transactions> prepared;

 private:
  void run_until_blocked(std::size_t mover, Play& play);
  void take_answer(std::size_t connection, Play& play);

  std::string settings_;
  Deadlocks deadlocks_ = Deadlocks::cancelled;
  std::optional<SharedCore> core_;
};

}  // namespace pgconc::explore
