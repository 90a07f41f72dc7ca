#pragma once

#include <functional>

#include "pgconc/results/exploration.hpp"
#include "pgconc/workloads/checks.hpp"

/// Plays a task's transactions against one another, statement by statement.
namespace pgconc::explore {

/// The most that a search has open: one for each transaction, for putting rows back, and for
/// checks.
inline constexpr std::int64_t connections_needed = 6;

/// A database that pgconc created, with a task's tables ready to be used.
struct Place {
  db::Target target;
  results::Settings settings;  ///< of the scripts' connections
  /// Makes the database anew, as it was at first. Throws `RunError` or `Interrupted`.
  std::function<void()> renew;
  db::Protection protection;  ///< of what all the server's databases share
  bool is_throwaway = false;
};

/// The search ends at whichever comes first.
struct SearchLimits {
  Duration budget = std::chrono::seconds(30);
  std::int64_t plays = INT64_MAX;  ///< schedules, with serial orders and repeats
  std::int64_t transactions = 4;   ///< in one schedule
};

struct Question {
  const workloads::Task& task;
  workloads::Variables variables;
  Strings levels;            ///< weakest first
  plan::ScriptLevels fixed;  ///< these scripts have the same level throughout
  plan::Protocol protocol = plan::Protocol::prepared;
  std::uint64_t seed = 0;
  SearchLimits limits;
  bool shows_values = false;  ///< of the user's data, in what it returns
  /// Told now and then how many schedules have been played.
  std::function<void(std::int64_t)> progress;
};

/// A script that cannot be played is untested, and the others go on. A stop, or the loss of the
/// server, ends the search as the budget would. Throws `UsageError` or `RunError` only before it.
results::Exploration explore(const Question& question, const Place& place, const Stop& stop);

}  // namespace pgconc::explore
