#pragma once

#include <optional>

#include "pgconc/db/route.hpp"
#include "pgconc/lab/relay.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::bench {

/// The distance that `--rtt` puts between this process and the server, for one run. It is there
/// only from `slow_down` to `finish`.
class DelayedNetwork {
 public:
  /// Measures the round trip. Throws `RunError` or `Interrupted`.
  DelayedNetwork(const db::Route& route, Duration round_trip, const Stop& stop);
  DelayedNetwork(const DelayedNetwork&) = delete;
  DelayedNetwork& operator=(const DelayedNetwork&) = delete;
  ~DelayedNetwork();

  /// Where the workload connects. Its connections must close before this object is destroyed.
  const db::Target& target() const { return target_; }

  /// Call it once the workload's `connections` are ready. Throws `RunError`.
  void slow_down(std::int64_t connections);

  /// What the relay has added to this process's CPU clock.
  Duration cpu_time() const { return relay_.cpu_time(); }

  /// Records in `run` what was in effect. Throws `RunError`.
  void finish(results::Run& run);

 private:
  Duration measure_round_trip(const Stop& stop);

  lab::Relay relay_;
  db::Target target_;
  Duration round_trip_;
  Duration measured_round_trip_;
};

}  // namespace pgconc::bench
