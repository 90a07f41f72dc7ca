#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "pgconc/db/route.hpp"
#include "pgconc/db/session.hpp"
#include "pgconc/lab/cluster.hpp"
#include "pgconc/lab/private_copy.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::site {

/// Which server to use.
struct ServerOptions {
  std::optional<db::Target> target;  ///< none for a throwaway cluster
  lab::ClusterOptions cluster;
  std::string label;                ///< its value on the target axis; empty if it is the only one
  std::optional<db::Target> admin;  ///< the same database, for all but the load
  Strings ignored_variables;  ///< of the environment, which would have changed the load's settings
  lab::CopyOptions copy;      ///< with a source, all work is done on a private copy of that
};

/// The server under test, with pgconc's own connection to it. Construct it on the main thread.
class ServerUnderTest {
 public:
  /// Throws `RunError` or `Interrupted`.
  ServerUnderTest(const ServerOptions& options, const Stop& stop);

  /// For set-up, checks and sampling.
  const db::Target& target() const { return session_.target(); }
  /// The same database, perhaps through a pooler that `target()` leads past.
  const db::Target& load_target() const { return load_target_; }
  db::Session& session() { return session_; }
  /// Its settings are those that the load's connections got at first.
  const results::TargetRecord& description() const { return description_; }
  /// As which the load logs in, if `session()` may not have.
  const std::optional<std::string>& load_role() const { return load_role_; }
  /// The one that `description` is of.
  const pq::Server& first_server() const { return first_server_; }

  /// Before each run. Makes sure of the session, and sends the load to the server that it is on.
  /// Throws `ConnectionError`.
  void recover();

  /// Gives a private copy its first rows again, and connects the session to them. Does nothing
  /// without one. Throws `RunError` or `Interrupted`.
  void renew_copy();

  /// Calls `use` with a session that has the load's role and settings, which `session()` lacks
  /// under --admin-dsn. The second always makes a new connection. They throw `RunError`.
  void as_load(const std::function<void(db::Session&)>& use);
  void connect_as_load(const std::function<void(db::Session&)>& use);

  /// Whether a cell with these conditions runs here.
  bool serves(const plan::Conditions& conditions) const {
    return conditions.text(plan::target_axis) == description_.label;
  }
  /// Null unless the options have a source for one.
  lab::PrivateCopy* copy() { return copy_.get(); }
  /// Null for a user's own server.
  lab::Cluster* cluster() { return cluster_.get(); }

  /// To the server, or the pooler, that the load reaches. Throws `RunError`.
  const db::Route& route();
  /// Where the latest `route` leads.
  const pq::Server& routed_server() const { return routed_server_; }
  /// Null unless the cluster's options asked for it.
  lab::SlowDisk* slow_disk() { return cluster_ ? cluster_->slow_disk() : nullptr; }

  /// What would make a reader distrust timings from this server.
  const Strings& warnings() const { return warnings_; }

 private:
  void describe(db::Session& load);
  void meet_load_target(const db::Target& target);

  const Stop& stop_;
  std::unique_ptr<lab::Cluster> cluster_;
  std::unique_ptr<lab::PrivateCopy> copy_;
  bool lacks_clone_ = false;  ///< since `renew_copy` failed
  db::Target load_target_;
  db::Session session_;
  std::optional<db::Route> route_;
  pq::Server routed_server_;
  pq::Server first_server_;
  std::int64_t generation_ = 0;  ///< of the session, when the load was last sent after it
  results::TargetRecord description_;
  Strings warnings_;
  std::optional<std::string> load_role_;
  bool has_admin_ = false;
};

using ServersUnderTest = std::deque<ServerUnderTest>;

}  // namespace pgconc::site
