#include "futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace pgconc::engine {

void Event::set() {
  word_.store(1, std::memory_order_release);
  syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool Event::wait_until(TimePoint time) const {
  const timespec deadline = to_timespec(time);
  while (!is_set()) {
    // The bitset form takes an absolute time on the monotonic clock, which is the steady clock.
    if (syscall(SYS_futex, &word_, FUTEX_WAIT_BITSET_PRIVATE, 0,
                time == TimePoint::max() ? nullptr : &deadline, nullptr,
                FUTEX_BITSET_MATCH_ANY) != 0 &&
        errno == ETIMEDOUT) {
      return is_set();
    }
  }
  return true;
}

}  // namespace pgconc::engine
