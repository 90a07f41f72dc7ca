#include <fmt/core.h>

#include "../options/target_choice.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "commands.hpp"
#include "pgconc/db/private_databases.hpp"
#include "pgconc/db/schema.hpp"

namespace pgconc::cli {

namespace {

/// False if something had to be left.
bool tell_of(const db::Schema::Removal& removal) {
  for (const std::string& object : removal.dropped)
    print_result(fmt::format("Dropped {}\n", object));
  for (const std::string& object : removal.kept) print_error("left " + object);
  return removal.kept.empty();
}

/// Likewise.
bool drop_from(const site::ServerOptions& options, const std::string& schema, const Stop& stop) {
  site::ServerUnderTest server(options, stop);
  db::Session& session = server.session();
  const db::AbandonedDatabases databases = db::drop_abandoned_databases(session);
  const bool databases_went = tell_of(databases);
  for (const std::string& database : databases.in_use)
    print_result(fmt::format("Left {}, which a running pgconc is using\n", database));
  const db::Schema::Removal removal = db::Schema(session, schema).drop();
  if (removal.dropped.empty() && removal.kept.empty() && databases.dropped.empty()) {
    print_result(fmt::format("Schema {} on {} holds nothing of pgconc's\n", db::quote_name(schema),
                             session.name()));
  }
  return tell_of(removal) && databases_went;
}

}  // namespace

Exit run_drop(const Request& request) {
  const std::string schema = schema_name(request.settings);
  const std::vector<site::ServerOptions> servers = choose_servers(request.settings);
  if (!servers.front().target) {
    throw UsageError(
        "name the server with --dsn, --host or PGHOST; a throwaway cluster leaves nothing to drop");
  }
  confirm_server(request.settings, servers.front(), "Remove pgconc's tables and databases from it");
  const Stop& stop = stop_on_signals();
  const ServerWork work;
  bool clean = true;
  for (const site::ServerOptions& server : servers)
    clean = drop_from(server, schema, stop) && clean;
  return clean ? Exit::done : Exit::incomplete;
}

}  // namespace pgconc::cli
