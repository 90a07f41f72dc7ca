#pragma once

#include <deque>
#include <optional>

#include "pgconc/db/route.hpp"
#include "pgconc/db/session.hpp"
#include "pgconc/lab/cluster.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::bench {

/// Which server to use.
struct SiteOptions {
  std::optional<db::Target> target;  ///< none for a throwaway cluster
  lab::ClusterOptions cluster;
  std::string label;                ///< its value on the target axis; empty if it is the only one
  std::optional<db::Target> admin;  ///< the same database, for all but the load
};

/// The server under test, with pgconc's own connection to it. Construct it on the main thread.
class Site {
 public:
  /// Throws `RunError` or `Interrupted`.
  Site(const SiteOptions& options, const Stop& stop);

  /// For set-up, checks and sampling.
  const db::Target& target() const { return target_; }
  /// The same database, perhaps through a pooler that `target()` leads past.
  const db::Target& load_target() const { return load_target_; }
  db::Session& session() { return session_; }
  const results::Target& description() const { return description_; }

  /// Whether a cell with these conditions runs here.
  bool serves(const plan::Conditions& conditions) const {
    return conditions.text(plan::target_axis) == description_.label;
  }
  /// Null for a user's own server.
  lab::Cluster* cluster() { return cluster_.get(); }

  /// To the server, or the pooler, that the load reaches. Throws `RunError`.
  const db::Route& route();
  /// Null unless the cluster's options asked for it.
  lab::SlowDisk* slow_disk() { return cluster_ ? cluster_->slow_disk() : nullptr; }

  /// What would make a reader distrust timings from this server.
  const Strings& warnings() const { return warnings_; }

 private:
  void meet_load_target(const db::Target& target);

  const Stop& stop_;
  std::unique_ptr<lab::Cluster> cluster_;
  db::Target target_;
  db::Target load_target_;
  db::Session session_;
  std::optional<db::Route> route_;
  results::Target description_;
  Strings warnings_;
  bool has_admin_ = false;
};

using Sites = std::deque<Site>;

/// This machine and this moment. The caller adds the command, the seed and the repetitions.
results::Environment describe_environment();

/// The cores that this process may use.
int available_cores();

}  // namespace pgconc::bench
