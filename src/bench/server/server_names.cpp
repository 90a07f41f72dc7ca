#include "server_names.hpp"

#include <fmt/core.h>

namespace pgconc::bench {
namespace {

/// As in the middle of "user@host:port/database".
std::string place_of(const pq::Server& server) {
  return fmt::format("@{}:{}/", server.host, server.port);
}

}  // namespace

ServerNames::ServerNames(const site::ServerUnderTest& server)
    : known_{{server.first_server(), server.description().name}} {}

std::string ServerNames::name(const std::vector<pq::Server>& servers) {
  Strings names;
  for (const pq::Server& server : servers) add_once(names, name_one(server));
  return join(names, " and ");
}

std::string ServerNames::name_one(const pq::Server& server) {
  int at_address = 1;
  for (Known& known : known_) {
    if (known.server.is_same_as(server)) {
      known.server.started = server.started;
      known.server.seen = server.seen;
      return known.name;
    }
    if (place_of(known.server) == place_of(server)) ++at_address;
  }
  std::string name = replace_all(known_[0].name, place_of(known_[0].server), place_of(server));
  if (at_address > 1) name += fmt::format(" (server {} at that address)", at_address);
  known_.push_back({server, name});
  return name;
}

}  // namespace pgconc::bench
