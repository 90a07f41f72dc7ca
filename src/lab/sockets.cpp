#include "sockets.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/random.h>
#include <unistd.h>

#include <memory>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::lab {
namespace {

constexpr int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

Descriptor open_socket(const Address& address) {
  Descriptor opened(socket(address.family(), SOCK_STREAM | flags, 0));
  if (!opened) throw_system_error("the relay cannot open a socket");
  return opened;
}

/// As libpq does. Nagle's algorithm would add delays of its own. Unix sockets ignore both.
void set_tcp_options(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

/// Named as libpq names a server's socket, and so that nobody can take the name first.
Address fresh_abstract_socket() {
  std::uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) < 0)
    throw_system_error("cannot name the relay's socket");
  return Address::of_unix_socket(fmt::format("@pgconc-{:x}/.s.PGSQL.5432", number));
}

/// TCP carries no credentials, so this looks for the other end among the process's descriptors.
bool holds_other_end(int accepted) {
  const Address caller = Address::far_end(accepted);
  const Address listener = Address::near_end(accepted);
  const auto is_other_end = [&](int candidate) {
    return Address::near_end(candidate) == caller && Address::far_end(candidate) == listener;
  };
  // It was opened just before, so it is nearly always the next one down.
  for (int candidate = accepted - 1; candidate >= 0; --candidate) {
    if (is_other_end(candidate)) return true;
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> all(opendir("/proc/self/fd"), closedir);
  while (const dirent* entry = all ? readdir(all.get()) : nullptr) {
    const auto candidate = static_cast<int>(to_integer(entry->d_name).value_or(-1));
    if (candidate > accepted && is_other_end(candidate)) return true;
  }
  return false;
}

bool comes_from_this_process(int accepted) {
  if (!Address::near_end(accepted).is_unix()) return holds_other_end(accepted);
  ucred caller{};
  socklen_t size = sizeof caller;
  return getsockopt(accepted, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 &&
         caller.pid == getpid();
}

}  // namespace

Descriptor listen_like(const Address& server) {
  const Address address = server.is_unix() ? fresh_abstract_socket() : Address::loopback();
  Descriptor listener = open_socket(address);
  if (bind(listener.get(), address.native(), address.size()) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw_system_error("the relay cannot listen on " + address.host());
  }
  return listener;
}

Descriptor accept_from_this_process(int listener) {
  Descriptor accepted(accept4(listener, nullptr, nullptr, flags));
  if (!accepted && errno != EAGAIN && errno != ECONNABORTED && errno != EINTR) {
    throw_system_error("the relay cannot accept a connection");
  }
  if (!accepted || !comes_from_this_process(accepted.get())) return {};
  set_tcp_options(accepted.get());
  return accepted;
}

Descriptor start_connecting(const Address& server) {
  Descriptor opened = open_socket(server);
  set_tcp_options(opened.get());
  if (connect(opened.get(), server.native(), server.size()) != 0 && errno != EINPROGRESS) return {};
  return opened;
}

}  // namespace pgconc::lab
