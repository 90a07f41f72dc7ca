#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace pgconc::engine {

/// One thread's io_uring. All the sends and receives of a turn of its loop share one system call.
/// Each socket has a numbered slot. A socket is read only within `turn`, so between turns what
/// `take` gives comes just before what the socket itself holds.
class Ring {
 public:
  /// For the calling thread alone, which must also destroy it. Null where the build or the system
  /// has no io_uring, or one older than Linux 6.1. `owners` has one for each slot, and `poller` is
  /// a descriptor whose readiness also ends a wait.
  static std::unique_ptr<Ring> open(const std::vector<void*>& owners, int poller);
  virtual ~Ring() = default;

  /// Starts a `Waiter::exchange`. Nothing is sent before the next `turn`. `request` must last until
  /// the server has answered it, or the socket is shut down.
  virtual void exchange(std::size_t slot, int socket, std::string_view request, char* buffer,
                        std::size_t room) = 0;
  /// The result of the slot's latest exchange.
  virtual std::ptrdiff_t received(std::size_t slot) const = 0;
  /// What came while no exchange waited for it, in the same form. Nothing if nothing did.
  virtual std::optional<std::ptrdiff_t> take(std::size_t slot, char* buffer, std::size_t room) = 0;
  /// The slot's socket has been closed.
  virtual void forget(std::size_t slot) = 0;

  /// Reads no more from the sockets. What it has read is still there to `take`.
  virtual void stop_receiving() = 0;
  virtual bool holds_bytes(std::size_t slot) const = 0;

  virtual bool is_busy() const = 0;
  /// Sends, and adds to `ready` the owners of the exchanges that have ended. True if the poller may
  /// have something.
  virtual bool turn(bool waits, std::vector<void*>& ready) = 0;
};

}  // namespace pgconc::engine
