#pragma once

#include "delayed_network.hpp"
#include "pgconc/bench/server_under_test.hpp"

namespace pgconc::bench {

/// The network and the disk that a cell asks for, for one run. Both are slow only from `slow_down`
/// to `finish`, so that loading, connecting and checking take no longer than without them.
class SimulatedHardware {
 public:
  /// `settings` are the cell's, as the server shows them. Measures the round trip.
  /// Throws `RunError` or `Interrupted`.
  SimulatedHardware(ServerUnderTest& server, const plan::Conditions& conditions,
                    const results::Settings& settings, const Stop& stop);
  SimulatedHardware(const SimulatedHardware&) = delete;
  SimulatedHardware& operator=(const SimulatedHardware&) = delete;
  ~SimulatedHardware();

  /// Where the workload connects. Its connections must close before this object is destroyed.
  const db::Target& target() const { return network_ ? network_->target() : server_.load_target(); }
  Duration round_trip() const { return round_trip_; }

  /// Call it once the workload's `connections` are ready. Throws `RunError`.
  void slow_down(std::int64_t connections);

  /// What the relay has added to this process's CPU clock.
  Duration cpu_time() const { return network_ ? network_->cpu_time() : Duration::zero(); }

  /// The servers that connections reached, with the one behind the relay in place of the relay.
  std::vector<pq::Server> behind_relay(std::vector<pq::Server> servers) const;

  /// Records what was in effect. Throws `RunError`.
  void finish(results::Measurement& measurement);

 private:
  void speed_up();

  ServerUnderTest& server_;
  Duration round_trip_;
  lab::SlowDisk::Limits disk_limits_;
  bool flushes_;
  std::optional<DelayedNetwork> network_;
};

}  // namespace pgconc::bench
