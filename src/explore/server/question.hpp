#pragma once

#include <functional>

#include "pgconc/explore/explore.hpp"
#include "pgconc/workloads/checks.hpp"

namespace pgconc::explore {

/// A database that pgconc created, with a task's tables ready to be used.
struct Place {
  db::Target target;           ///< of worker 0
  results::Settings settings;  ///< of the scripts' connections
  /// Makes a worker's database anew, as the first was at first. Any thread may call it. Throws
  /// `RunError` or `Interrupted`.
  std::function<db::Target(std::size_t worker)> renew;
  db::Protection protection;  ///< of what all the server's databases share
  bool is_throwaway = false;
  std::size_t workers = 1;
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
  const workloads::Task* migration = nullptr;
  std::function<void(const SearchProgress&)> progress;  ///< told now and then
};

/// A script that cannot be played is untested, and the others go on. A stop, or the loss of the
/// server, ends the search as the budget would. Throws `UsageError` or `RunError` only before it.
results::Exploration explore(const Question& question, const Place& place, const Stop& stop);

}  // namespace pgconc::explore
