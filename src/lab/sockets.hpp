#pragma once

#include "pgconc/base/sockets.hpp"

/// The relay's sockets. None of them blocks.
namespace pgconc::lab {

/// Listens on this machine alone, in the manner that `Relay::address` describes. Throws `RunError`.
Descriptor listen_like(const Address& server);

/// Empty if nobody waits, or if the caller is another process. Throws `RunError`.
Descriptor accept_from_this_process(int listener);

/// Empty if it was refused at once; a later refusal shows as an error on reading. Throws
/// `RunError`.
Descriptor start_connecting(const Address& server);

}  // namespace pgconc::lab
