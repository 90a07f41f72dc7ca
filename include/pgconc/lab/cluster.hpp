#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/db/target.hpp"
#include "pgconc/lab/slow_disk.hpp"

namespace pgconc::lab {

struct ClusterOptions {
  std::optional<std::string> programs;  ///< the folder with initdb and postgres
  std::optional<std::string> parent;    ///< where the cluster's own folder is made
  std::int64_t connections = 0;         ///< that must fit, besides pgconc's own few
  bool slow_disk = false;
};

/// A throwaway PostgreSQL with durable settings, in a private folder, on a Unix socket only.
///
/// Destroying it stops the server and removes the folder. If this process is killed the server
/// ends too, and the next `Cluster` in the same place removes the folder. The kernel ties that to
/// the constructing *thread*, so construct it on the main one.
class Cluster {
 public:
  /// Returns once the server accepts connections. Throws `RunError`, `UsageError` for a wrong
  /// folder, or `Interrupted`.
  Cluster(const ClusterOptions& options, const Stop& stop);
  ~Cluster();

  const db::Target& target() const;
  const std::string& folder() const;

  /// The median time to write and flush one page where the WAL is.
  Duration flush_time() const;

  /// Null unless the options asked for it. It is proven to be in effect, and starts with no limits.
  SlowDisk* slow_disk();

  /// Whether the folder is in memory, where a flush costs nothing.
  bool is_in_memory() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pgconc::lab
