#pragma once

#include "pgconc/base/stop.hpp"

namespace pgconc::cli {

/// From now on Ctrl-C, SIGTERM and SIGHUP request the returned stop, and a second one exits at
/// once. Two seconds after the first, `pq::final_stop` ends every wait for a server. Call it
/// before any thread is started.
const Stop& stop_on_signals();

/// While one exists, pgconc exits some time after a signal even if it is stuck. Writing reports is
/// not covered, so that a slow one is not lost.
class ServerWork {
 public:
  ServerWork();
  ServerWork(const ServerWork&) = delete;
  ServerWork& operator=(const ServerWork&) = delete;
  ~ServerWork();
};

}  // namespace pgconc::cli
