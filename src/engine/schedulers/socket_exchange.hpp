#pragma once

#include <sys/socket.h>

#include <cerrno>

#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {

/// `Waiter::exchange` by readiness: a send, a wait and a receive.
inline std::ptrdiff_t exchange_when_ready(Waiter& waiter, int socket, std::string_view request,
                                          char* buffer, std::size_t room) {
  while (!request.empty()) {
    const ssize_t sent = send(socket, request.data(), request.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      request.remove_prefix(sent);
    } else if (errno == EAGAIN) {
      waiter.await_socket(true);
    } else {
      break;
    }
  }
  for (;;) {
    waiter.await_socket(false);
    const ssize_t received = recv(socket, buffer, room, MSG_DONTWAIT);
    if (received >= 0) return received;
    if (errno != EAGAIN) return -errno;
  }
}

}  // namespace pgconc::engine
