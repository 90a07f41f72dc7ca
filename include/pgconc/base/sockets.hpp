#pragma once

#include "pgconc/base/address.hpp"
#include "pgconc/base/files.hpp"

/// Stream sockets. They block, unless `flags` has SOCK_NONBLOCK.
namespace pgconc {

/// For that address, and not yet connected. Empty, with errno set, if it fails.
Descriptor open_socket(const Address& address, int flags = 0);
/// Accepting does not block. Throws `RunError`.
Descriptor listen_at(const Address& address);
/// Empty, with errno set, if nobody waits or it fails.
Descriptor accept_from(int listener, int flags = 0);
/// True also if a socket that does not block has only begun to connect.
bool connect_to(int socket, const Address& server);

}  // namespace pgconc
