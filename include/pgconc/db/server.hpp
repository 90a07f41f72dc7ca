#pragma once

#include <map>
#include <string>
#include <vector>

#include "pgconc/db/session.hpp"
#include "pgconc/pq/backend.hpp"

/// Questions about the server as a whole. None needs a privilege.
namespace pgconc::db {

struct ServerFacts {
  std::string version;  ///< "15.18", or another product's own name and version
  std::optional<bool> fsync;
  std::map<std::string, std::string> settings;  ///< those that were changed, without secrets
  bool lists_settings = true;
};

ServerFacts read_server_facts(Session& session);

/// Throws `RunError`, with the limit and the remedy, unless `wanted` more connections would fit.
/// They log in as `role`, or else as the session did. A server that does not tell its limits
/// passes.
void check_connection_slots(Session& session, std::int64_t wanted,
                            const std::optional<std::string>& role = std::nullopt);

/// False if the server cannot tell.
bool are_in_one_database(Session& first, Session& second);

/// Makes the session's commits independent of standbys, any of which may be gone.
void stop_waiting_for_standbys(Session& session);

/// Asks again and again, until the answer is yes or `patience` is over.
bool comes_true(Duration patience, const std::function<bool()>& ask);

/// Waits until the backends are gone, and with them their locks, slots and unreported statistics.
/// False if some remain after `patience`, or the server does not tell.
bool await_exit(Session& session, const std::vector<int>& pids, Duration patience);

/// Closes `session`, if it is open, and has `witness` wait a little for its backend to be gone.
void close_and_await(std::optional<Session>& session, Session& witness);

/// Ends those that outlived their connections, and waits a little for them to go.
void end_backends(Session& session, const std::vector<pq::Backend>& backends);

/// Changes when the server recovers from a crash. Empty if the server does not say.
std::string crash_mark(Session& session);

/// "'{1,2}'::int[]"
std::string integer_array(const std::vector<int>& numbers);

}  // namespace pgconc::db
