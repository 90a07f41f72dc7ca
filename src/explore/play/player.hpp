#pragma once

#include "operation.hpp"
#include "play.hpp"

namespace pgconc::explore {

/// Ends the search, between two schedules.
struct OutOfTime : std::exception {};

/// An operation of the trial cannot be played. All others still can.
struct Unplayable : std::exception {};

/// Plays schedules, each from the same rows. It is all that the search sees of a database. Any call
/// may throw `RunError` or `Interrupted`, after which it can play no more.
class Player {
 public:
  virtual ~Player() = default;

  virtual const OperationFacts& operation(std::size_t number) const = 0;
  virtual const Catalog& catalog() const = 0;
  bool is_left_out(std::size_t number) const { return !operation(number).obstacle.empty(); }

  /// Throws `OutOfTime` once the search must end, as `play` does.
  virtual void check_time() const = 0;
  /// Throws `Unplayable` too. If the play failed, the operation at fault then has an obstacle.
  virtual Play play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) = 0;
  Play play(const Trial& trial, const Schedule& schedule) {
    return play(trial, schedule, Deadlocks::cancelled);
  }
  /// True if later plays will take other ids than those so far did.
  virtual bool find_used_sequences() = 0;
};

}  // namespace pgconc::explore
