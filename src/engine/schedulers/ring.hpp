#pragma once

#include <memory>
#include <string>
#include <vector>

struct io_uring;

namespace pgconc::engine {

/// One thread's io_uring. All the sends and receives of a turn of its loop share one system call.
class Ring {
 public:
  /// A socket's place in it, which must stay where it is until its exchange has ended.
  struct Slot {
    void* owner = nullptr;
    std::string request;  ///< a copy, since nothing tells when a send has ended
    int received = 0;     ///< as `Waiter::exchange` returns it
  };

  /// For the calling thread alone. Null where the build or the system has no io_uring, or one older
  /// than Linux 6.1. `poller` is a descriptor whose readiness also ends a wait.
  static std::unique_ptr<Ring> open(std::size_t sockets, int poller);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  /// Nothing is sent before the next `turn`.
  void exchange(Slot& slot, int socket, std::string_view request, char* buffer, std::size_t room);
  bool is_busy() const { return exchanges_ > 0; }

  /// Sends, and adds to `ready` the owners of the exchanges that have ended. True if the poller may
  /// have something.
  bool turn(bool waits, std::vector<void*>& ready);

 private:
  Ring(std::unique_ptr<io_uring> ring, int poller);

  std::unique_ptr<io_uring> ring_;
  int poller_;
  bool watches_poller_ = false;
  std::size_t exchanges_ = 0;
};

}  // namespace pgconc::engine
