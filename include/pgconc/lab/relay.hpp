#pragma once

#include <memory>

#include "pgconc/base/address.hpp"
#include "pgconc/base/clock.hpp"

namespace pgconc::lab {

/// Passes bytes between this process's connections and a server, late, on a thread of its own.
/// Data in flight overlaps and keeps its order, as on a long wire. It reads none of it, so TLS and
/// cancel requests pass like anything else.
///
/// It refuses every other process, to which it would lend this user's identity. It takes two
/// descriptors for each connection.
class Relay {
 public:
  /// A sender waits once this much is in flight in one direction, as behind a TCP window.
  static constexpr std::size_t window = 1 << 20;

  /// Starts with no delay. Throws `RunError`.
  explicit Relay(const Address& server);
  ~Relay();

  /// Of the server's family, since libpq uses TLS over TCP alone: a port on 127.0.0.1, or an
  /// abstract socket, which leaves no file behind.
  const Address& address() const;

  /// Adds half of `round_trip` each way to the connections that are open now. Later ones, such as
  /// cancel requests, pass at once.
  void delay_open_connections(Duration round_trip);

  std::int64_t open_connections() const;

  /// Waits for both ends of every connection to close, for `patience` at most.
  void await_idle(Duration patience) const;

  /// How much longer than asked it held the data of a round trip, on average, since the delay was
  /// last set. That grows when its thread is short of CPU.
  Duration lag() const;

  /// Its thread's share of this process's CPU clock.
  Duration cpu_time() const;

  /// Throws the `RunError` that made it close all connections, if there was one.
  void throw_if_failed() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pgconc::lab
