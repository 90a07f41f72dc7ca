#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "pgconc/base/stop.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/db/target.hpp"
#include "pgconc/lab/slow_disk.hpp"

namespace pgconc::lab {

class ClusterFolder;

struct ClusterOptions {
  std::optional<std::string> programs;  ///< the folder with initdb and postgres
  std::optional<std::string> parent;    ///< where the cluster's own folder is made
  std::int64_t connections = 0;         ///< that must fit, besides pgconc's own few
  bool slow_disk = false;
  bool is_durable = true;  ///< otherwise fsync is off, for work that is not timed
  bool isolated = false;   ///< its subscriptions, foreign tables and dblink can reach no server
};

/// Settings by name.
using Configuration = std::map<std::string, std::string>;

/// Of the server in `programs`, as "15.18". Throws `RunError`, or `UsageError` for a wrong folder.
std::string installed_version(const std::string& programs);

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
  /// The folder with its initdb and postgres.
  const std::string& programs() const;

  /// The median time to write and flush one page where the WAL is.
  Duration flush_time() const;

  /// Null unless the options asked for it. It is proven to be in effect, and starts with no limits.
  SlowDisk* slow_disk();

  /// Whether the folder is in memory, where a flush costs nothing.
  bool is_in_memory() const;

  /// These replace all earlier `settings`, for standbys too, and prove that the server took them.
  /// A restart ends every connection, and removes the standbys. They throw `RunError` or
  /// `Interrupted`, as do the next two.
  void reload(const Configuration& settings, const Stop& stop);
  void restart(const Configuration& settings, const Stop& stop);

  /// Adds or removes streaming standbys until there are `count`, all of them synchronous.
  void provide_standbys(std::int64_t count, const Stop& stop);

  /// Makes a checkpoint, and waits for the standbys to replay it, so that a run inherits no work.
  void settle(const Stop& stop);

  /// Kills the primary, and returns when it takes connections again. Any thread may call these two.
  /// They throw `RunError` or `Interrupted`.
  void crash(const Stop& stop);
  /// Cuts the standbys off for `lag`, kills the primary, and promotes the standby that has the
  /// most. `target` then leads to that, and the others are gone.
  void fail_over(Duration lag, const Stop& stop);
  /// Makes a promoted standby the cluster's own primary, by a restart. False if there is none.
  bool adopt_promoted(const Stop& stop);

  /// Why the server has exited, or crashes in each recovery; nothing if it may still serve. Any
  /// thread may ask, except during a restart.
  std::optional<std::string> lasting_failure();

  /// What the log says went wrong since the server was started; empty if nothing did.
  std::string logged_failures() const;

 private:
  friend class Pooler;
  const ClusterFolder& home() const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pgconc::lab
