#pragma once

#include "failovers.hpp"
#include "pgconc/observe/observe.hpp"
#include "pgconc/site/configurator.hpp"
#include "server_names.hpp"
#include "tables.hpp"

namespace pgconc::bench {

/// What the runs in one database share, by whichever of the job's targets they reach it.
struct SharedDatabase {
  /// Throws `RunError`.
  SharedDatabase(const Job& job, site::ServerUnderTest& server, const Stop& stop,
                 Listener& listener, Strings& notes);

  site::ServerUnderTest& admin;  ///< whose session sets up and checks
  TaskTables tables;
  observe::Observer observer;
  Failovers failovers;
};

/// One target, ready for its cells.
struct PreparedServer {
  site::ServerUnderTest& server;
  site::Configurator configurator;
  std::shared_ptr<SharedDatabase> database;
  ServerNames servers;
};

/// Throws `RunError` if the job's commits would wait for standbys that the server lacks.
void check_standbys(const Job& job, site::ServerUnderTest& server);

/// Checks all that can be known before the first run. Cells that a server cannot run are skipped,
/// and those whose level it replaces say so. Throws `UsageError` or `RunError`.
std::deque<PreparedServer> prepare_servers(const Job& job, site::ServersUnderTest& servers,
                                           const Stop& stop, Listener& listener,
                                           results::Results& results);

}  // namespace pgconc::bench
