#pragma once

#include <pthread.h>

#include <cstdint>
#include <functional>

namespace pgconc::engine {

/// Enough for libpq with TLS and for the deepest expression; only the pages touched cost memory.
#if defined(PGCONC_ASAN) || defined(PGCONC_TSAN)
inline constexpr std::size_t stack_size = std::size_t{4} << 20U;
#else
inline constexpr std::size_t stack_size = std::size_t{512} << 10U;
#endif

/// A thread with a small stack, which std::thread cannot ask for. The destructor joins it.
class Thread {
 public:
  /// Throws `std::system_error`.
  explicit Thread(std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

 private:
  std::function<void()> body_;
  void* stack_;
  pthread_t handle_{};
};

/// Throws the `RunError` for having started only `started` of `wanted` threads.
[[noreturn]] void fail_for_threads(std::int64_t wanted, std::size_t started);

}  // namespace pgconc::engine
