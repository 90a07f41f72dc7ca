#pragma once

#include "pgconc/bench/bench.hpp"
#include "pgconc/explore/explore.hpp"

namespace pgconc::bench {

struct Exploring {
  explore::SearchLimits limits;  ///< the budget is for all the tasks together
  bool shows_values = false;
  /// Told now and then of the task, and how many schedules of it have been played.
  std::function<void(const std::string&, std::int64_t)> progress;
};

/// Throws `UsageError` unless each task brings its own tables, and its cells differ in nothing but
/// their levels.
void check_explorable(const Job& job);

/// Explores each task of the job at the levels of its cells, and fills the explorations of pending
/// `results`, in place of their cells. The server must have a private copy. A stop keeps what has
/// been found. Throws `UsageError` or `RunError`.
void explore_tasks(const Job& job, site::ServersUnderTest& servers, const Exploring& exploring,
                   const Stop& stop, Listener& listener, results::Results& results);

}  // namespace pgconc::bench
