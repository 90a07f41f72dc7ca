#pragma once

#include <sched.h>

#include <vector>

namespace pgconc::explore {

/// Keeps this thread and some backends on one core. Only one of them works at a time, and waking
/// another core costs more than most statements do. If the system refuses, they stay as they are.
class SharedCore {
 public:
  /// The processes must be pgconc's own, on this machine.
  explicit SharedCore(const std::vector<int>& pids) {
    const int core = sched_getcpu();
    is_pinned_ =
        core >= 0 && core < CPU_SETSIZE && sched_getaffinity(0, sizeof before_, &before_) == 0;
    if (!is_pinned_) return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
    for (const int pid : pids) sched_setaffinity(pid, sizeof one, &one);
  }
  SharedCore(const SharedCore&) = delete;
  SharedCore& operator=(const SharedCore&) = delete;
  ~SharedCore() {
    if (is_pinned_) sched_setaffinity(0, sizeof before_, &before_);
  }

 private:
  cpu_set_t before_{};
  bool is_pinned_ = false;
};

}  // namespace pgconc::explore
