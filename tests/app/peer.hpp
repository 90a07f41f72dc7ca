#pragma once

#include <malloc.h>

#include <csignal>

#include "pgconc/app/sockets.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::app {

/// As in pgconc's own `main`.
inline const auto former_handler = std::signal(SIGPIPE, SIG_IGN);

/// One end of a connection, written and read by hand.
class Peer {
 public:
  explicit Peer(const Address& server) : socket_(passage_.connect(server)) {}
  explicit Peer(int socket) : socket_(socket) {}

  bool send(std::string_view bytes) const { return send_all(socket_, bytes); }

  /// Up to and with `end`, or else to the end of the stream.
  std::string read_to(std::string_view end) {
    std::size_t at = 0;
    while ((at = unread_.find(end)) == std::string::npos) {
      if (!fetch()) return std::exchange(unread_, {});
    }
    return take(at + end.size());
  }
  std::string read_all() { return read_to("\xFF no stream has this"); }
  std::string take(std::size_t count) {
    while (unread_.size() < count && fetch()) {
    }
    std::string taken = unread_.substr(0, count);
    unread_.erase(0, count);
    return taken;
  }

 private:
  bool fetch() {
    const std::string_view more = receive(socket_, buffer_);
    unread_ += more;
    return !more.empty();
  }

  Passage passage_;
  int socket_;
  std::string buffer_;
  std::string unread_;
};

/// By all threads of this process.
inline std::size_t allocated_bytes() {
  const struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

}  // namespace pgconc::app
