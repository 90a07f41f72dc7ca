#include "surroundings.hpp"

namespace pgconc::bench {

Surroundings::Surroundings(Site& site, const plan::Conditions& conditions, const Stop& stop)
    : site_(site),
      round_trip_(conditions.duration(plan::rtt_axis)),
      disk_limits_{conditions.duration(plan::flush_latency_axis),
                   conditions.integer(plan::flush_iops_axis).value_or(0)} {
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

void Surroundings::finish(results::Run& run) {
  if (network_) network_->finish(run);
  if (const lab::SlowDisk* disk = site_.slow_disk(); disk == nullptr) {
    run.flush_ms = site_.description().flush_ms;
  } else if (const std::optional<Duration> mean = disk->mean_flush_time()) {
    run.flush_ms = to_milliseconds(*mean);
  }
  speed_up();
}

}  // namespace pgconc::bench
