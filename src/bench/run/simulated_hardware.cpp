#include "simulated_hardware.hpp"

namespace pgconc::bench {

Surroundings::Surroundings(Site& site, const plan::Conditions& conditions,
                           const results::Settings& settings, const Stop& stop)
    : site_(site),
      round_trip_(conditions.duration(plan::rtt_axis)),
      disk_limits_{conditions.duration(plan::flush_latency_axis),
                   conditions.integer(plan::flush_iops_axis).value_or(0)},
      flushes_(!contains(settings, results::Settings::value_type("fsync", "off"))) {
  if (round_trip_ > Duration::zero()) network_.emplace(site.route(), round_trip_, stop);
}

Surroundings::~Surroundings() {
  speed_up();
}

void Surroundings::slow_down(std::int64_t connections) {
  if (network_) network_->slow_down(connections);
  if (lab::SlowDisk* disk = site_.slow_disk()) disk->set(disk_limits_);
}

void Surroundings::speed_up() {
  if (lab::SlowDisk* disk = site_.slow_disk()) disk->set({});
}

std::vector<link::Server> Surroundings::behind_relay(std::vector<link::Server> servers) const {
  for (link::Server& server : servers) {
    if (network_ && server.started == site_.routed_server().started) server = site_.routed_server();
  }
  return servers;
}

void Surroundings::finish(results::Measurement& measurement) {
  results::Run& run = measurement.run;
  if (network_) network_->finish(run);
  if (const lab::SlowDisk* disk = site_.slow_disk(); disk == nullptr) {
    if (flushes_) run.flush_ms = site_.description().flush_ms;
  } else if (const std::optional<Duration> mean = disk->mean_flush_time()) {
    run.flush_ms = to_milliseconds(*mean);
  } else if (disk_limits_.latency > Duration::zero() || disk_limits_.iops > 0) {
    measurement.notes.emplace_back(
        flushes_ ? "the slow disk delayed no commit in a run, since the server flushed no WAL"
                 : "the slow disk had no effect, since with fsync=off the server never flushes");
  }
  speed_up();
}

}  // namespace pgconc::bench
