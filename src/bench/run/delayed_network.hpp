#pragma once

#include "pgconc/db/route.hpp"
#include "pgconc/lab/relay.hpp"
#include "pgconc/results/run.hpp"

namespace pgconc::bench {

/// The distance that `--rtt` puts between this process and the server, for one run. It is there
/// only from `slow_down` to `finish`.
class DelayedNetwork {
 public:
  /// Measures the round trip. Throws `RunError` or `Interrupted`.
  DelayedNetwork(const db::Route& route, Duration round_trip, const Stop& stop);
  ~DelayedNetwork();

  /// `target` by way of the relay. Its connections must close before this object is destroyed.
  db::Target relayed(db::Target target) const {
    return route_.through(relay_.address(), std::move(target));
  }

  /// Call it once the workload's `connections` are ready. Throws `RunError`.
  void slow_down(std::int64_t connections);

  /// What the relay has added to this process's CPU clock.
  Duration cpu_time() const { return relay_.cpu_time(); }

  /// Records in `run` what was in effect. Throws `RunError`.
  void finish(results::Run& run);

 private:
  Duration measure_round_trip(const Stop& stop);

  db::Route route_;
  lab::Relay relay_;
  Duration round_trip_;
  Duration measured_round_trip_;
};

}  // namespace pgconc::bench
