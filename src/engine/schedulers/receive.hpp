#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>

namespace pgconc::engine {

/// `Waiter::receive_now`, from the socket itself.
inline std::ptrdiff_t receive_from(int socket, char* buffer, std::size_t room) {
  const ssize_t received = recv(socket, buffer, room, MSG_DONTWAIT);
  return received < 0 ? -errno : received;
}

}  // namespace pgconc::engine
