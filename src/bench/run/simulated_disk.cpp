#include "simulated_disk.hpp"

namespace pgconc::bench {

SimulatedDisk::SimulatedDisk(site::ServerUnderTest& server, const plan::Conditions& conditions,
                             const results::Settings& settings)
    : server_(server),
      limits_{conditions.duration(plan::flush_latency_axis),
              conditions.integer(plan::flush_iops_axis).value_or(0)},
      flushes_(!contains(settings, results::Settings::value_type("fsync", "off"))) {
  limit(limits_);
}

void SimulatedDisk::limit(const lab::SlowDisk::Limits& limits) {
  if (lab::SlowDisk* disk = server_.slow_disk()) disk->set(limits);
}

void SimulatedDisk::finish(results::Measurement& measurement) {
  results::Run& run = measurement.run;
  if (const lab::SlowDisk* disk = server_.slow_disk(); disk == nullptr) {
    if (flushes_) run.flush_ms = server_.description().flush_ms;
  } else if (const std::optional<Duration> mean = disk->mean_flush_time()) {
    run.flush_ms = to_milliseconds(*mean);
  } else if (limits_.latency > Duration::zero() || limits_.iops > 0) {
    measurement.notes.emplace_back(
        flushes_ ? "the slow disk delayed no commit in a run, since the server flushed no WAL"
                 : "the slow disk had no effect, since with fsync=off the server never flushes");
  }
  limit({});
}

}  // namespace pgconc::bench
