#pragma once

namespace pgconc::engine {

/// While it lives, this thread and those that the engine starts from it see a clock of the test's.
/// That stands still while any of them runs, and jumps to the next timer once all of them wait.
///
/// The engine knows nothing of it: the linker sends its calls for the time, for futexes and for
/// epoll here. No socket ever becomes ready.
class VirtualClock {
 public:
  VirtualClock();
  VirtualClock(const VirtualClock&) = delete;
  VirtualClock& operator=(const VirtualClock&) = delete;
  ~VirtualClock();
};

}  // namespace pgconc::engine
