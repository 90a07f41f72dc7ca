#pragma once

#include "configurator.hpp"
#include "failovers.hpp"
#include "pgconc/observe/observe.hpp"
#include "server_names.hpp"
#include "tables.hpp"

namespace pgconc::bench {

/// What the runs in one database share, by whichever of the job's targets they reach it.
struct Ground {
  /// Throws `RunError`.
  Ground(const Job& job, Site& site, const Stop& stop, Listener& listener, Strings& notes);

  Site& keeper;  ///< whose session sets up and checks
  Tables tables;
  observe::Observer observer;
  Failovers failovers;
};

/// One target, ready for its cells.
struct Venue {
  Site& site;
  Configurator configurator;
  std::shared_ptr<Ground> ground;
  ServerNames servers;
};

/// Throws `RunError` if the job's commits would wait for standbys that the server lacks.
void check_standbys(const Job& job, Site& site);

/// Checks all that can be known before the first run. Cells that a server cannot run are skipped,
/// and those whose level it replaces say so. Throws `UsageError` or `RunError`.
std::deque<Venue> prepare_venues(const Job& job, Sites& sites, const Stop& stop, Listener& listener,
                                 results::Results& results);

}  // namespace pgconc::bench
