#include "pgconc/bench/site.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/db/pooler.hpp"
#include "pgconc/db/server.hpp"

namespace pgconc::bench {

Site::Site(const SiteOptions& options, const Stop& stop)
    : stop_(stop),
      cluster_(options.target ? nullptr : std::make_unique<lab::Cluster>(options.cluster, stop)),
      target_(options.target ? options.admin.value_or(*options.target) : cluster_->target()),
      session_(target_, &stop) {
  target_.set_pooling(session_.pooling());
  load_target_ = target_;
  description_.name = cluster_ ? "throwaway" : session_.name();
  if (options.target && options.admin) meet_load_target(*options.target);
  description_.pooler = db::to_text(load_target_.pooling());
  db::ServerFacts facts = db::read_server_facts(session_);
  session_.lift_timeouts();
  description_.label = options.label;
  description_.throwaway = cluster_ != nullptr;
  description_.version = facts.version;
  description_.fsync = facts.fsync;
  description_.settings = std::move(facts.settings);
  if (!cluster_) {
    warnings_ = db::missing_abilities(session_);
    if (!facts.lists_settings)
      warnings_.emplace_back("The server does not list its settings, so none is recorded.");
    for (std::string& warning : warnings_) {
      if (!options.label.empty()) warning.insert(0, options.label + ": ");
    }
    return;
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

void Site::meet_load_target(const db::Target& target) {
  db::Session load(target, &stop_);
  load_target_ = target;
  load_target_.set_pooling(load.pooling());
  description_.name = load.name();
  has_admin_ = true;
  if (!db::are_in_one_database(session_, load)) {
    throw RunError(fmt::format("--admin-dsn leads to {}, which is not the same database as {}",
                               session_.name(), load.name()));
  }
  // Tables that the load's role may not use would drop out of its search path, and a script would
  // find others of the same name.
  const char* const sql = "SELECT current_user, current_setting('search_path')";
  const db::Rows wanted = load.query(sql);
  if (session_.query(sql).rows == wanted.rows) return;
  target_.add_option("role", wanted.text(0, 0));
  target_.add_option("search_path", wanted.text(0, 1));
  std::string problem = "the connection's options were dropped";
  try {
    session_.reconnect(target_);
    if (session_.query(sql).rows == wanted.rows) return;
  } catch (const db::ConnectionError& error) {
    problem = error.what();
  }
  throw RunError(fmt::format(
      "--admin-dsn must lead straight to the server, as the load's role {} or a member of it: {}",
      wanted.text(), problem));
}

const db::Route& Site::route() {
  if (route_) return *route_;
  if (has_admin_) return route_.emplace(load_target_, db::Session(load_target_, &stop_));
  return route_.emplace(load_target_, session_);
}

}  // namespace pgconc::bench
