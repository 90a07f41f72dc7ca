#pragma once

#include <cstdint>
#include <string>

#include "pgconc/pq/connect.hpp"

namespace pgconc::pq {

/// What an empty entry in a list of ports stands for.
inline constexpr const char* default_port = "5432";

/// The server that a connection reached, of all that its keywords may list or a name resolve to.
struct Server {
  std::string host;
  std::string address;  ///< in digits; empty for a Unix socket
  std::string port;
  /// When it started, and when it was seen: microseconds by its own clock, or 0 if it does not say.
  std::int64_t started = 0;
  std::int64_t seen = 0;

  /// True after a restart too. Two at one host and port, as behind a proxy or after a change of
  /// DNS, are told apart by having been up at the same time.
  bool is_same_as(const Server& other) const;

  /// Whether both are the same server with no restart in between, by whatever way they were
  /// reached.
  bool started_with(const Server& other) const { return started != 0 && started == other.started; }

  /// `keywords` with this server as their only host.
  Keywords alone_in(Keywords keywords) const;
};

}  // namespace pgconc::pq
