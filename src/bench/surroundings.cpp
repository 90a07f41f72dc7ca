#include "surroundings.hpp"

#include <fmt/core.h>

namespace pgconc::bench {
namespace {

using namespace std::chrono_literals;

/// For closing connections to say goodbye, and for the server to free their slots.
constexpr Duration closing_patience = 250ms;

}  // namespace

Surroundings::Surroundings(Site& site, const plan::Conditions& conditions, const Stop& stop)
    : site_(site),
      target_(site.load_target()),
      round_trip_(conditions.duration(plan::rtt_axis)),
      disk_limits_{conditions.duration(plan::flush_latency_axis),
                   conditions.integer(plan::flush_iops_axis).value_or(0)} {
  if (round_trip_ == Duration::zero()) return;
  relay_.emplace(site.route().address());
  target_ = site.route().through(relay_->address());
  measured_round_trip_ = measure_round_trip(stop);
  relay_->await_idle(closing_patience);
}

Surroundings::~Surroundings() {
  speed_up();
  if (relay_) relay_->await_idle(closing_patience);
}

/// The median for a statement that does nothing, so the target's own distance is part of it.
Duration Surroundings::measure_round_trip(const Stop& stop) {
  db::Session probe(target_, &stop);
  probe.query("SELECT");
  relay_->delay_open_connections(round_trip_);
  std::vector<Duration> times;
  const TimePoint end = Clock::now() + 100ms;
  while (times.size() < 3 || (times.size() < 21 && Clock::now() < end)) {
    const TimePoint start = Clock::now();
    probe.query("SELECT");
    times.push_back(Clock::now() - start);
  }
  relay_->delay_open_connections(Duration::zero());
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void Surroundings::slow_down(std::int64_t connections) {
  if (relay_) {
    if (relay_->open_connections() < connections) {
      throw RunError(fmt::format("only {} of {} go through the relay, so --rtt would not hold",
                                 relay_->open_connections(), counted(connections, "connection")));
    }
    relay_->delay_open_connections(round_trip_);
  }
  if (lab::SlowDisk* disk = site_.slow_disk()) disk->set(disk_limits_);
}

void Surroundings::speed_up() {
  if (relay_) relay_->delay_open_connections(Duration::zero());
  if (lab::SlowDisk* disk = site_.slow_disk()) disk->set({});
}

void Surroundings::finish(results::Run& run) {
  if (relay_) {
    relay_->throw_if_failed();
    run.rtt_ms = to_milliseconds(measured_round_trip_);
    run.relay_lag_ms = to_milliseconds(relay_->lag());
  }
  if (const lab::SlowDisk* disk = site_.slow_disk(); disk == nullptr) {
    run.flush_ms = site_.description().flush_ms;
  } else if (const std::optional<Duration> mean = disk->mean_flush_time()) {
    run.flush_ms = to_milliseconds(*mean);
  }
  speed_up();
}

}  // namespace pgconc::bench
