#include "pgconc/site/server_under_test.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/server.hpp"

namespace pgconc::site {
namespace {

std::unique_ptr<lab::Cluster> make_cluster(const ServerOptions& options, const Stop& stop) {
  if (options.target) return nullptr;
  lab::ClusterOptions cluster = options.cluster;
  cluster.isolated = options.copy.source != nullptr;
  return std::make_unique<lab::Cluster>(cluster, stop);
}

std::unique_ptr<lab::PrivateCopy> make_copy(const ServerOptions& options, lab::Cluster* cluster,
                                            const Stop& stop) {
  if (!options.copy.source) return nullptr;
  if (cluster != nullptr) return std::make_unique<lab::PrivateCopy>(*cluster, options.copy, stop);
  return std::make_unique<lab::PrivateCopy>(options.target.value(), options.copy, stop);
}

}  // namespace

ServerUnderTest::ServerUnderTest(const ServerOptions& options, const Stop& stop)
    : stop_(stop),
      cluster_(make_cluster(options, stop)),
      copy_(make_copy(options, cluster_.get(), stop)),
      session_(copy_            ? copy_->target()
               : options.target ? options.admin.value_or(*options.target)
                                : cluster_->target(),
               &stop) {
  const pq::Pooling pooling = session_.pooling();
  if (options.target && options.admin) {
    meet_load_target(*options.target);
  } else {
    load_target_ = copy_ ? copy_->target() : options.target.value_or(target());
    load_target_.set_pooling(pooling);
    describe(session_);
  }
  session_.lift_timeouts();
  generation_ = session_.generation();
  description_.label = options.label;
  description_.throwaway = cluster_ != nullptr;
  if (copy_) {
    description_.data = copy_->description();
    // The clone has another name each time.
    if (options.target) description_.name = copy_->server_name();
  }
  if (!cluster_) {
    const Strings missing = db::missing_abilities(session_);
    warnings_.insert(warnings_.begin(), missing.begin(), missing.end());
    for (std::string& warning : warnings_) {
      if (!options.label.empty()) warning.insert(0, options.label + ": ");
    }
    return;
  }
  session_.give_up_when([this] { return cluster_->lasting_failure(); });
  for (const std::string& variable : options.ignored_variables) {
    warnings_.push_back(variable +
                        " does not apply to the throwaway cluster. Give settings with --set.");
  }
  description_.flush_ms = to_milliseconds(cluster_->flush_time());
  description_.simulated_disk = options.cluster.slow_disk;
  if (cluster_->is_in_memory()) {
    warnings_.push_back(fmt::format(
        "The throwaway cluster is on tmpfs, in memory, where a flush costs nothing, so commits "
        "{}look cheaper than on any disk. Name a folder on a disk with --data-dir.",
        options.cluster.slow_disk ? "without --flush-latency " : ""));
  }
}

void ServerUnderTest::describe(db::Session& load) {
  first_server_ = load.server();
  load_target_.prefer(first_server_);
  db::ServerFacts facts = db::read_server_facts(load);
  description_.name = cluster_ ? "throwaway" : load.name();
  description_.pooler = db::to_text(load_target_.pooling());
  description_.version = facts.version;
  description_.fsync = facts.fsync;
  description_.settings = std::move(facts.settings);
  if (!facts.lists_settings)
    warnings_.emplace_back("The server does not list its settings, so none is recorded.");
}

void ServerUnderTest::meet_load_target(const db::Target& target) {
  db::Session load(target, &stop_);
  load_target_ = target;
  load_target_.set_pooling(load.pooling());
  describe(load);
  has_admin_ = true;
  load_role_ = load.query("SELECT session_user").text();
  if (!db::are_in_one_database(session_, load)) {
    throw RunError(fmt::format("--admin-dsn leads to {}, which is not the same database as {}",
                               session_.name(), load.name()));
  }
  // Tables that the load's role may not use would drop out of its search path, and a script would
  // find others of the same name.
  const char* const sql = "SELECT current_user, current_setting('search_path')";
  const db::Rows wanted = load.query(sql);
  if (session_.query(sql).rows == wanted.rows) return;
  db::Target admin = session_.target();
  admin.add_option("role", wanted.text(0, 0));
  admin.add_option("search_path", wanted.text(0, 1));
  std::string problem = "the connection's options were dropped";
  try {
    session_.reconnect(admin);
    if (session_.query(sql).rows == wanted.rows) return;
  } catch (const db::ConnectionError& error) {
    problem = error.what();
  }
  throw RunError(fmt::format(
      "--admin-dsn must lead straight to the server, as the load's role {} or a member of it: {}",
      wanted.text(), problem));
}

void ServerUnderTest::renew_copy() {
  if (!copy_) return;
  lacks_clone_ = true;
  copy_->renew();
  session_.reconnect(session_.target());
  lacks_clone_ = false;
}

void ServerUnderTest::recover() {
  if (lacks_clone_) renew_copy();
  session_.recover();
  if (generation_ == session_.generation()) return;
  generation_ = session_.generation();
  route_.reset();
  load_target_.prefer(session_.server());
}

void ServerUnderTest::as_load(const std::function<void(db::Session&)>& use) {
  has_admin_ ? connect_as_load(use) : use(session_);
}

void ServerUnderTest::connect_as_load(const std::function<void(db::Session&)>& use) {
  std::optional<db::Session> load(std::in_place, load_target_, &stop_);
  use(*load);
  if (has_admin_) load_target_.prefer(load->server());
  db::close_and_await(load, session_);
}

const db::Route& ServerUnderTest::route() {
  if (route_) return *route_;
  as_load([&](db::Session& load) {
    routed_server_ = load.server();
    route_.emplace(load_target_, load);
  });
  return route_.value();
}

}  // namespace pgconc::site
