#pragma once

#include <sched.h>

#include <algorithm>
#include <vector>

namespace pgconc::explore {

/// Keeps each worker's thread and backends on one core. Only one of them works at a time, and
/// waking another core costs more than most statements do. If the system refuses, they stay as they
/// are. A `pid` is a process of pgconc's own on this machine, or 0 for the calling thread.
class Cores {
 public:
  Cores() {
    if (sched_getaffinity(0, sizeof allowed_, &allowed_) != 0) return;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed_)) cores_.push_back(core);
    }
    // The system has put this thread on a core that is not busy.
    std::rotate(cores_.begin(), std::find(cores_.begin(), cores_.end(), sched_getcpu()),
                cores_.end());
  }
  Cores(const Cores&) = delete;
  Cores& operator=(const Cores&) = delete;
  ~Cores() { release(0); }

  void pin(int pid, std::size_t worker) const {
    if (cores_.empty()) return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cores_[worker % cores_.size()], &one);
    sched_setaffinity(pid, sizeof one, &one);
  }
  void release(int pid) const { sched_setaffinity(pid, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_{};
  std::vector<int> cores_;
};

}  // namespace pgconc::explore
