#pragma once

#include <sys/epoll.h>

#include <vector>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/files.hpp"

namespace pgconc {

/// Readiness of sockets, one precise timer, and a wake-up from other threads. Sockets stay
/// registered between waits, so a round trip costs no call beyond its share of one wait.
class Poller {
 public:
  /// Throws `RunError`.
  explicit Poller(std::size_t sockets);

  /// Changes what `socket` is watched for; no events means not at all.
  void watch(int socket, std::uint32_t before, std::uint32_t after, void* owner);

  /// Waits until `time` at the latest, and returns the owners of the sockets that are ready.
  /// They are valid until the next wait.
  const std::vector<void*>& wait_until(TimePoint time);
  const std::vector<void*>& poll() { return collect(0); }

  /// For waiting elsewhere: `descriptor` is readable when `poll` has something, and at `time`.
  void set_alarm(TimePoint time);
  int descriptor() const { return epoll_.get(); }

  /// Ends the current or the next wait. Any thread may call it.
  void wake();

 private:
  const std::vector<void*>& collect(int timeout);

  Descriptor epoll_;
  Descriptor timer_;
  Descriptor wake_;
  TimePoint armed_ = TimePoint::max();
  std::vector<epoll_event> events_;
  std::vector<void*> ready_;
};

}  // namespace pgconc
