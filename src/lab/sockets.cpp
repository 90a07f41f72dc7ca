#include "sockets.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <unistd.h>

#include <memory>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::lab {
namespace {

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
  return listen_at(server.is_unix() ? fresh_abstract_socket() : Address::loopback());
}

Descriptor accept_from_this_process(int listener) {
  Descriptor accepted = accept_from(listener, SOCK_NONBLOCK);
  if (!accepted && errno != EAGAIN && errno != ECONNABORTED && errno != EINTR) {
    throw_system_error("the relay cannot accept a connection");
  }
  if (!accepted || !comes_from_this_process(accepted.get())) return {};
  return accepted;
}

Descriptor start_connecting(const Address& server) {
  Descriptor opened = open_socket(server, SOCK_NONBLOCK);
  if (!opened) throw_system_error("the relay cannot open a socket");
  if (!connect_to(opened.get(), server)) return {};
  return opened;
}

}  // namespace pgconc::lab
