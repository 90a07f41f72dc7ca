#pragma once

#include <functional>

#include "pgconc/explore/explore.hpp"
#include "pgconc/workloads/checks.hpp"

namespace pgconc::explore {

/// A database that pgconc created, with a task's tables ready to be used.
struct Place {
  db::Target target;
  results::Settings settings;  ///< of the scripts' connections
  /// Makes the database anew, as it was at first. Throws `RunError` or `Interrupted`.
  std::function<void()> renew;
  db::Protection protection;  ///< of what all the server's databases share
  bool is_throwaway = false;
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
