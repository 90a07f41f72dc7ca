#pragma once

#include <vector>

#include "pgconc/lab/cluster.hpp"

namespace pgconc::lab {

struct PoolerOptions {
  pq::Pooling mode = pq::Pooling::transaction;
  std::int64_t size = 1;
  std::int64_t clients = 1;  ///< that must fit
  Configuration settings;    ///< of each of its connections to the server
};

/// Whether the installed PgBouncer carries named statements in transaction mode. Throws `RunError`,
/// which names the package if there is none.
bool pooler_carries_prepared_statements();

/// A PgBouncer before a throwaway cluster, on a Unix socket in its private folder. It ends with
/// this object, or with the thread that made it. A cluster has one at a time.
class Pooler {
 public:
  /// `database` is one of the cluster's. Returns with the pool full. Throws `RunError` or
  /// `Interrupted`.
  Pooler(const Cluster& cluster, const db::Target& database, const PoolerOptions& options,
         const Stop& stop);
  ~Pooler();

  const db::Target& target() const;

  /// Those of the pool. They last as long as it does, unless they fail.
  const std::vector<int>& backends() const;

  /// What all clients have waited for a server connection so far, by its own statistics. One
  /// thread at a time may ask. Throws `RunError`.
  Duration time_in_queue();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pgconc::lab
