#pragma once

#include "operation.hpp"

namespace pgconc::explore {

/// Ends the search, between two schedules.
struct OutOfTime : std::exception {};

/// Some operations cannot be played. All others still can.
struct Unplayable : std::exception {
  std::map<std::size_t, std::string> obstacles;  ///< by the operation
};

/// No rows could be found from which the trial's transactions can all start.
struct NoStart : std::exception {};

/// Runs a search to any end, since what it has confirmed stands. Gives the error, if one ended it.
inline std::optional<std::string> failure_of(const std::function<void()>& search) {
  try {
    search();
  } catch (const OutOfTime&) {
    return std::nullopt;
  } catch (const Interrupted&) {
    return std::nullopt;
  } catch (const RunError& error) {
    return error.what();
  }
  return std::nullopt;
}

/// The operations that a search plays against one another. It changes only while nothing is played.
struct Mix {
  explicit Mix(Catalog of = {}) : catalog(std::move(of)) {}
  Mix(const Mix&) = delete;
  Mix& operator=(const Mix&) = delete;
  virtual ~Mix() = default;

  virtual bool may_conflict(std::size_t one, std::size_t other) const {
    return operation(one).footprint.conflicts_with(operation(other).footprint);
  }
  /// Those on which they are the likeliest to race.
  virtual Tables hot_tables(std::size_t one, std::size_t other) const {
    return common_to(operation(one).footprint.writes, operation(other).footprint.writes);
  }
  /// The SQL that readies a connection for its transaction.
  virtual std::string preamble(const Trial& /*trial*/, std::size_t /*connection*/) const {
    return {};
  }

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
  bool shows_values = false;  ///< of the user's data, in findings
  Strings variables;          ///< the values of those that the user has defined
};

/// Chooses the inputs of a search.
class TrialSource {
 public:
  virtual ~TrialSource() = default;

  /// The first `count` trials of these members, or all that there are. Any thread may ask.
  virtual std::vector<Trial> trials(const Members& members, std::size_t count) const = 0;
};

/// Plays schedules on a database of its own, each from the same rows. It is all that the search
/// sees of that. Any call may throw `RunError` or `Interrupted`, after which it can play no more.
class Player {
 public:
  virtual ~Player() = default;

  /// On each thread, before that plays.
  virtual void get_ready() {}
  /// Throws `Unplayable`, `NoStart` and `OutOfTime` too.
  virtual Play play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) = 0;
  /// A serial order as it was last played, if the player keeps those. Throws likewise.
  virtual std::shared_ptr<const Play> recall(const Trial& /*trial*/, const Order& /*order*/) {
    return nullptr;
  }
};

}  // namespace pgconc::explore
