#include "futex.hpp"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace pgconc::engine {

void WakeSignal::set() {
  word_.store(1, std::memory_order_release);
  syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool WakeSignal::wait_until(TimePoint time) const {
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

void reserve_futex_slots(std::int64_t threads) {
  // PR_FUTEX_HASH and PR_FUTEX_HASH_SET_SLOTS, which an older kernel refuses, and does not need.
  constexpr int futex_hash = 78;
  constexpr unsigned long set_slots = 1;
  unsigned long slots = 1024;
  while (slots < 4 * static_cast<unsigned long>(threads)) slots *= 2;
  prctl(futex_hash, set_slots, slots, 0UL, 0UL);
}

}  // namespace pgconc::engine
