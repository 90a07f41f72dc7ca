#pragma once

#include "operation.hpp"

namespace pgconc::explore {

/// Ends the search, between two schedules.
struct OutOfTime : std::exception {};

/// Some operations cannot be played. All others still can.
struct Unplayable : std::exception {
  std::map<std::size_t, std::string> obstacles;  ///< by the operation
};

/// The operations that a search plays against one another. It changes only while nothing is played.
struct Mix {
  const OperationFacts& operation(std::size_t number) const { return *operations[number]; }
  /// Of the transaction on that connection.
  const OperationFacts& operation(const Trial& trial, std::size_t connection) const {
    return operation(trial.members[connection].program);
  }
  const Footprint& footprint_of(const Trial& trial, const Step& step) const {
    return operation(trial, step.connection).footprint_of(step);
  }
  bool is_left_out(std::size_t number) const { return !operation(number).obstacle.empty(); }

  Catalog catalog;
  std::vector<OperationFacts*> operations;  ///< not owned
  std::optional<std::size_t> migration;
  bool has_checks = false;
};

/// Plays schedules on a database of its own, each from the same rows. It is all that the search
/// sees of that. Any call may throw `RunError` or `Interrupted`, after which it can play no more.
class Player {
 public:
  virtual ~Player() = default;

  /// On each thread, before that plays.
  virtual void get_ready() {}
  /// Throws `Unplayable` and `OutOfTime` too.
  virtual Play play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) = 0;
};

}  // namespace pgconc::explore
