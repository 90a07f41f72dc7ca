#pragma once

#include "pgconc/db/session.hpp"
#include "pgconc/pq/watched_socket.hpp"

namespace pgconc::db {

/// A connection of libpq's own, for what libpqxx does not offer. As with a `Session`, neither a
/// stop nor a silent server leaves its user waiting.
class PlainConnection {
 public:
  /// Throws `ConnectionError` or `Interrupted`.
  PlainConnection(const Target& target, const Stop& stop);
  /// Leaves no backend at work, or waiting, for a client that is gone.
  ~PlainConnection();

  /// Returns `call(connection)`, which may block. Throws `Interrupted`.
  template <typename Call>
  auto use(const Call& call) {
    const pq::WatchedSocket::Wait wait(line_, stop_);
    return call(connection_.get());
  }

  /// Why the latest call failed. Throws `Interrupted` if that is why.
  std::string failure() const;

 private:
  pq::WatchedSocket line_;
  Target target_;
  const Stop& stop_;
  pq::Native connection_;
  pq::Watchdog watchdog_;
};

}  // namespace pgconc::db
