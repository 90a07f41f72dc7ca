#include "delayed_network.hpp"

#include <fmt/core.h>

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;

/// For closing connections to say goodbye, and for the server to free their slots.
constexpr Duration closing_patience = 250ms;

}  // namespace

DelayedNetwork::DelayedNetwork(const db::Route& route, Duration round_trip, const Stop& stop)
    : route_(route),
      relay_(route.address()),
      round_trip_(round_trip),
      measured_round_trip_(measure_round_trip(stop)) {
  relay_.await_idle(closing_patience);
}

DelayedNetwork::~DelayedNetwork() {
  relay_.delay_open_connections(Duration::zero());
  relay_.await_idle(closing_patience);
}

/// The median for a statement that does nothing, so the target's own distance is part of it.
Duration DelayedNetwork::measure_round_trip(const Stop& stop) {
  db::Session probe(relayed(route_.target()), &stop);
  probe.query("SELECT");
  relay_.delay_open_connections(round_trip_);
  std::vector<Duration> times;
  const TimePoint end = Clock::now() + 100ms;
  while (times.size() < 3 || (times.size() < 21 && Clock::now() < end)) {
    const TimePoint start = Clock::now();
    probe.query("SELECT");
    times.push_back(Clock::now() - start);
  }
  relay_.delay_open_connections(Duration::zero());
  return middle_value(times);
}

void DelayedNetwork::slow_down(std::int64_t connections) {
  if (relay_.open_connections() < connections) {
    throw RunError(
        fmt::format("only {} of {} go through the relay, so --rtt would not apply to all of them",
                    relay_.open_connections(), counted(connections, "connection")));
  }
  relay_.delay_open_connections(round_trip_);
}

void DelayedNetwork::finish(results::Run& run) {
  relay_.throw_if_failed();
  run.rtt_ms = to_milliseconds(measured_round_trip_);
  run.relay_lag_ms = to_milliseconds(relay_.lag());
  relay_.delay_open_connections(Duration::zero());
}

}  // namespace pgconc::bench
