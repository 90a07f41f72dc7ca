#pragma once

#include "pgconc/plan/plan.hpp"
#include "pgconc/site/server_under_test.hpp"
#include "pgconc/workloads/task.hpp"

/// Plays a task's transactions against one another, statement by statement.
namespace pgconc::explore {

/// The most that a worker has open: one for each transaction, for putting rows back, and for
/// checks.
inline constexpr std::int64_t connections_needed = 6;

/// The search ends at whichever comes first.
struct SearchLimits {
  Duration budget = std::chrono::seconds(30);
  std::int64_t plays = INT64_MAX;  ///< schedules, with serial orders and repeats
  std::int64_t transactions = 4;   ///< in one schedule
};

struct SearchProgress {
  std::string task;
  std::int64_t pairs_played = 0;
  std::int64_t pairs = 0;
  std::int64_t plays = 0;
};

struct Inquiry {
  const std::vector<workloads::Task>& tasks;
  const plan::Plan& plan;  ///< a task is explored at the levels of its cells
  std::uint64_t seed = 0;
  std::string schema;             ///< for the tables of set-ups
  bool schema_was_named = false;  ///< it is then on the search path of scripts with no set-up too
  SearchLimits limits;            ///< the budget is for all the tasks together
  bool shows_values = false;
  bool keeps_database = false;
  std::int64_t cores = 1;
  std::optional<std::int64_t> workers;  ///< by default, as many as the cores and the server allow
  const workloads::Task* migration = nullptr;
  std::function<void(const SearchProgress&)> progress;  ///< told now and then
  workloads::LoadProgress loading;
};

/// How many workers a search may have, each with a database of its own.
std::int64_t most_workers(const Inquiry& inquiry);

/// Throws `UsageError` unless each task has tables, and its cells differ only in their levels.
void check_explorable(const Inquiry& inquiry, bool has_data);

/// Adds an exploration of each task to `results`. The server must have a private copy. A stop keeps
/// what has been found. Throws `UsageError` or `RunError`.
void explore_tasks(const Inquiry& inquiry, site::ServerUnderTest& server, const Stop& stop,
                   results::Results& results);

}  // namespace pgconc::explore
