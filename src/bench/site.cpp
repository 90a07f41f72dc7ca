#include "pgconc/bench/site.hpp"

#include <fmt/core.h>

#include "pgconc/db/server.hpp"

namespace pgconc::bench {

Site::Site(const SiteOptions& options, const Stop& stop)
    : cluster_(options.target ? nullptr : std::make_unique<lab::Cluster>(options.cluster, stop)),
      target_(options.target ? *options.target : cluster_->target()),
      session_(target_, &stop) {
  db::ServerFacts facts = db::read_server_facts(session_);
  description_.name = cluster_ ? "throwaway" : session_.name();
  description_.label = options.label;
  description_.throwaway = cluster_ != nullptr;
  description_.version = facts.version;
  description_.fsync = facts.fsync;
  description_.settings = std::move(facts.settings);
  if (!cluster_) return;
  description_.flush_ms = to_milliseconds(cluster_->flush_time());
  description_.simulated_disk = options.cluster.slow_disk;
  if (cluster_->is_in_memory()) {
    warnings_.push_back(fmt::format(
        "The throwaway cluster is on tmpfs, in memory, where a flush costs nothing, so commits "
        "{}look cheaper than on any disk. Name a folder on a disk with --data-dir.",
        options.cluster.slow_disk ? "without --flush-latency " : ""));
  }
}

const db::Route& Site::route() {
  if (!route_) route_.emplace(target_, session_);
  return *route_;
}

}  // namespace pgconc::bench
