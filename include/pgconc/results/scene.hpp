#pragma once

#include <deque>

#include "pgconc/results/observation.hpp"

/// What `pgconc watch` shows while it runs. It is no part of a results file.
namespace pgconc::results {

/// A line of the tree of who blocks whom.
struct BlockedSession {
  std::int64_t pid = 0;
  std::size_t depth = 0;  ///< it waits for the nearest line above that has one less
  std::string application;
  std::string state;  ///< empty if it is hidden
  std::optional<double> transaction_ms;
  std::string query;
  std::string shape;               ///< the query without its values
  std::string awaited;             ///< a table, "a row" or the like; empty if it waits for no lock
  std::int64_t alike = 0;          ///< others that wait for the same lock
  std::int64_t other_holders = 0;  ///< that it waits for too
};

struct WaitingStatement {
  std::string shape;
  Wait wait;           ///< its most frequent
  double seconds = 0;  ///< that all backends together waited in it
};

struct Scene {
  static constexpr std::size_t seconds_kept = 60;

  std::string time;  ///< of day
  std::int64_t backends = 0;
  std::int64_t hidden = 0;    ///< those of other roles, whose work this role may not see
  std::deque<Waits> seconds;  ///< the busy backends in each, the latest last
  std::vector<BlockedSession> tree;
  std::vector<WaitingStatement> statements;  ///< of those seconds, the longest wait first
};

}  // namespace pgconc::results
