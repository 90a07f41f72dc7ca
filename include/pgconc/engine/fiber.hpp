#pragma once

#include <functional>
#include <memory>

namespace pgconc::engine {

/// A function with a stack of its own, which runs only when resumed. It stays on the thread that
/// first resumes it, and must have returned, or never have started, when it is destroyed.
class Fiber {
 public:
  /// `body` must not throw.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// From outside: runs the body until it suspends or returns.
  void resume();
  /// From inside the body: returns to `resume`'s caller.
  void suspend();

  /// Starts to load what `resume` will need, and itself reads only this object.
  void prefetch() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
  const void* frames_ = nullptr;  ///< the innermost, while it is suspended
  std::size_t frame_lines_ = 0;
};

}  // namespace pgconc::engine
