#pragma once

namespace pgconc::lab {

/// What a process and its children may connect to. It may always listen on a Unix socket.
enum class Reach { anything, unix_sockets, nothing };

/// False where the kernel has no seccomp filters, as under some emulators.
bool can_limit_reach();

/// For the rest of this process's life, if the kernel can. It does not allocate, so it may run
/// between fork and exec. False, with errno set, if that failed.
bool limit_reach(Reach reach);

}  // namespace pgconc::lab
