#include "pgconc/base/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>

#include "pgconc/base/error.hpp"

namespace pgconc {
namespace {

/// As libpq does. Nagle's algorithm would add delays of its own. Unix sockets ignore both.
Descriptor with_tcp_options(int socket) {
  if (const int on = 1; socket >= 0) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  }
  return Descriptor(socket);
}

}  // namespace

Descriptor open_socket(const Address& address, int flags) {
  return with_tcp_options(socket(address.family(), SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
}

Descriptor listen_at(const Address& address) {
  Descriptor listener = open_socket(address, SOCK_NONBLOCK);
  if (!listener || bind(listener.get(), address.native(), address.size()) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0)
    throw_system_error("cannot listen on " + address.host());
  return listener;
}

Descriptor accept_from(int listener, int flags) {
  return with_tcp_options(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | flags));
}

bool connect_to(int socket, const Address& server) {
  return connect(socket, server.native(), server.size()) == 0 || errno == EINPROGRESS;
}

}  // namespace pgconc
