#include "reach.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace pgconc::lab {
namespace {

/// Where the filter finds the lower half of a system call's argument.
constexpr std::uint32_t place_of_argument(std::uint32_t index) {
  return offsetof(seccomp_data, args) + 8 * index +
         (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0);
}

}  // namespace

bool can_limit_reach() {
  const std::uint32_t action = SECCOMP_RET_ERRNO;
  return syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0;
}

bool limit_reach(Reach reach) {
  if (reach == Reach::anything || !can_limit_reach()) return true;
  constexpr std::uint32_t allow = SECCOMP_RET_ALLOW;
  constexpr std::uint32_t refuse = SECCOMP_RET_ERRNO | ENETUNREACH;
  constexpr std::uint16_t load = BPF_LD | BPF_W | BPF_ABS;
  constexpr std::uint16_t if_equal = BPF_JMP | BPF_JEQ | BPF_K;
  // UDP stays, since a server before 15 sends itself its statistics by it. A filter cannot read an
  // address, so it knows that of a Unix socket by its length. A jump counts the lines that it
  // skips.
  // clang-format off
  sock_filter lines[] = {
      {load, 0, 0, offsetof(seccomp_data, nr)},
      {if_equal, 0, 4, SYS_connect},
        {load, 0, 0, place_of_argument(2)},
        {if_equal, 9, 0, sizeof(sockaddr_in)},
        {if_equal, 8, 0, sizeof(sockaddr_in6)},
        {BPF_RET, 0, 0, reach == Reach::unix_sockets ? allow : refuse},
      {if_equal, 0, 6, SYS_socket},
        {load, 0, 0, place_of_argument(0)},
        {if_equal, 4, 0, AF_UNIX},
        {load, 0, 0, place_of_argument(1)},
        {BPF_ALU | BPF_AND, 0, 0, 0xf},  // without the flags
        {if_equal, 0, 1, SOCK_STREAM},
        {BPF_RET, 0, 0, refuse},
      {BPF_RET, 0, 0, allow},
  };
  // clang-format on
  const sock_fprog filter{static_cast<std::uint16_t>(std::size(lines)), lines};
  // Without the flag, kernels before 5.16 turn on mitigations that would slow the server.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
             0;
}

}  // namespace pgconc::lab
