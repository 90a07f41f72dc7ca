#include "simulated_hardware.hpp"

namespace pgconc::bench {

SimulatedHardware::SimulatedHardware(ServerUnderTest& server, const plan::Conditions& conditions,
                                     const results::Settings& settings, const Stop& stop)
    : server_(server),
      round_trip_(conditions.duration(plan::rtt_axis)),
      disk_limits_{conditions.duration(plan::flush_latency_axis),
                   conditions.integer(plan::flush_iops_axis).value_or(0)},
      flushes_(!contains(settings, results::Settings::value_type("fsync", "off"))) {
  if (round_trip_ > Duration::zero()) network_.emplace(server.route(), round_trip_, stop);
}

SimulatedHardware::~SimulatedHardware() {
  speed_up();
}

void SimulatedHardware::slow_down(std::int64_t connections) {
  if (network_) network_->slow_down(connections);
  if (lab::SlowDisk* disk = server_.slow_disk()) disk->set(disk_limits_);
}

void SimulatedHardware::speed_up() {
  if (lab::SlowDisk* disk = server_.slow_disk()) disk->set({});
}

std::vector<pq::Server> SimulatedHardware::behind_relay(std::vector<pq::Server> servers) const {
  for (pq::Server& server : servers) {
    if (network_ && server.started == server_.routed_server().started)
      server = server_.routed_server();
  }
  return servers;
}

void SimulatedHardware::finish(results::Measurement& measurement) {
  results::Run& run = measurement.run;
  if (network_) network_->finish(run);
  if (const lab::SlowDisk* disk = server_.slow_disk(); disk == nullptr) {
    if (flushes_) run.flush_ms = server_.description().flush_ms;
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
