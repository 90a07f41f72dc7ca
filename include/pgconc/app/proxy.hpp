#pragma once

#include <atomic>
#include <thread>

#include "pgconc/app/tap.hpp"
#include "pgconc/base/sockets.hpp"
#include "pgconc/db/session.hpp"

namespace pgconc::app {

/// Stands on 127.0.0.1 for one database of a throwaway cluster, whatever database and user a client
/// names. The cluster trusts every connection, so the proxy asks for a password of its own. Its
/// memory does not depend on the size of what passes. One thread serves all connections.
class Proxy {
 public:
  /// `database` is a session to it. With no `tap` it only forwards, and counts. Throws `RunError`.
  explicit Proxy(db::Session& database, Tap* tap = nullptr, std::size_t instance = 0);
  ~Proxy();

  /// DATABASE_URL and libpq's variables, each as "NAME=value".
  Strings environment() const;
  const Address& address() const { return address_; }

  /// Those that gave the password.
  std::int64_t connections() const { return connections_; }
  std::int64_t wrong_passwords() const { return wrong_passwords_; }
  std::int64_t serialization_failures() const { return serialization_failures_; }
  std::int64_t deadlocks() const { return deadlocks_; }

 private:
  class Link;
  void serve_all();

  Address server_;
  std::string user_;
  std::string database_;
  std::string password_;
  Tap* tap_;
  std::size_t instance_;
  std::atomic<std::int64_t> connections_ = 0;
  std::atomic<std::int64_t> wrong_passwords_ = 0;
  std::atomic<std::int64_t> serialization_failures_ = 0;
  std::atomic<std::int64_t> deadlocks_ = 0;
  std::atomic<bool> is_ending_ = false;
  Descriptor listener_;
  Address address_;
  Poller poller_{64};
  std::thread thread_;
};

}  // namespace pgconc::app
