#pragma once

#include <condition_variable>
#include <mutex>

// Clang checks these with -Wthread-safety. They generate no code.
#ifdef __clang__
#define PGCONC_THREAD_SAFETY(attribute) __attribute__((attribute))
#else
#define PGCONC_THREAD_SAFETY(attribute)
#endif

/// After a member's name: only a holder of `mutex` may read or write it.
#define GUARDED_BY(mutex) PGCONC_THREAD_SAFETY(guarded_by(mutex))
/// After a function's parameters: its caller holds `mutex`.
#define REQUIRES_LOCK(mutex) PGCONC_THREAD_SAFETY(requires_capability(mutex))

namespace pgconc {

/// libstdc++'s own has no annotations.
class PGCONC_THREAD_SAFETY(capability("mutex")) Mutex {
  friend class MutexLock;
  std::mutex native_;
};

/// Holds a `Mutex` to the end of its scope, unless it is unlocked before.
class PGCONC_THREAD_SAFETY(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) PGCONC_THREAD_SAFETY(acquire_capability(mutex))
      : native_(mutex.native_) {}
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() PGCONC_THREAD_SAFETY(release_capability()) = default;

  void unlock() PGCONC_THREAD_SAFETY(release_capability()) { native_.unlock(); }
  void lock() PGCONC_THREAD_SAFETY(acquire_capability()) { native_.lock(); }

  /// Call these in a loop. They take no predicate, since the check does not know that a lambda
  /// runs under the lock.
  void wait(std::condition_variable& changed) { changed.wait(native_); }
  /// False once `time` has come.
  bool wait_until(std::condition_variable& changed, std::chrono::steady_clock::time_point time) {
    return changed.wait_until(native_, time) == std::cv_status::no_timeout;
  }

 private:
  std::unique_lock<std::mutex> native_;
};

}  // namespace pgconc
