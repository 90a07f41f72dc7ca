#pragma once

#include "pgconc/site/server_under_test.hpp"

namespace pgconc::bench {

/// The disk that a cell asks for, for one run. It is slow only from its construction to `finish`,
/// so that loading, connecting and checking take no longer than without it.
class SimulatedDisk {
 public:
  /// `settings` are the cell's, as the server shows them.
  SimulatedDisk(site::ServerUnderTest& server, const plan::Conditions& conditions,
                const results::Settings& settings);
  SimulatedDisk(const SimulatedDisk&) = delete;
  SimulatedDisk& operator=(const SimulatedDisk&) = delete;
  ~SimulatedDisk() { limit({}); }

  /// Records what was in effect.
  void finish(results::Measurement& measurement);

 private:
  void limit(const lab::SlowDisk::Limits& limits);

  site::ServerUnderTest& server_;
  lab::SlowDisk::Limits limits_;
  bool flushes_;
};

}  // namespace pgconc::bench
