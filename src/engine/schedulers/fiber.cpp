// The only place where stacks are switched. The sanitizers must be told of every switch, or they
// take one stack's frames for another's. boost::context::fiber makes switches of its own on
// creation and exit that cannot be announced, so this uses the two primitives beneath it.

#include "pgconc/engine/fiber.hpp"

#include <algorithm>
#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include "pgconc/base/prefetch.hpp"
#include "thread.hpp"

#ifdef PGCONC_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef PGCONC_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace pgconc::engine {

namespace context = boost::context;

struct Fiber::State {
  /// One side of a switch, as the machine and the sanitizers know it.
  struct Side {
    context::detail::fcontext_t registers = nullptr;
    const void* stack_bottom = nullptr;
    std::size_t stack_length = 0;
    void* fake_stack = nullptr;
    void* thread_state = nullptr;
  };

  std::function<void()> body;
  context::protected_fixedsize_stack allocator{stack_size};
  context::stack_context stack = allocator.allocate();
  Side inside;
  Side outside;

  void jump(Side& from, Side& to, [[maybe_unused]] bool for_good = false) {
#ifdef PGCONC_ASAN
    __sanitizer_start_switch_fiber(for_good ? nullptr : &from.fake_stack, to.stack_bottom,
                                   to.stack_length);
#endif
#ifdef PGCONC_TSAN
    from.thread_state = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to.thread_state, 0);
#endif
    land(from, to, context::detail::jump_fcontext(to.registers, this));
  }

  static void land([[maybe_unused]] Side& here, Side& left, context::detail::transfer_t transfer) {
#ifdef PGCONC_ASAN
    __sanitizer_finish_switch_fiber(here.fake_stack, &left.stack_bottom, &left.stack_length);
#endif
    left.registers = transfer.fctx;
  }

  static void enter(context::detail::transfer_t transfer) {
    State& self = *static_cast<State*>(transfer.data);
    land(self.inside, self.outside, transfer);
    self.body();
    self.jump(self.inside, self.outside, true);
  }
};

Fiber::Fiber(std::function<void()> body) : state_(new State{std::move(body)}) {
  const context::stack_context& stack = state_->stack;
  State::Side& inside = state_->inside;
  // Stacks that all began at the top of a page would compete for the same few sets of the cache.
  static std::atomic<std::size_t> made{0};
  const std::size_t offset = made++ % 32 * cache_line;
  inside.registers = context::detail::make_fcontext(static_cast<char*>(stack.sp) - offset,
                                                    stack.size - offset, State::enter);
  inside.stack_bottom = static_cast<char*>(stack.sp) - stack.size;
  inside.stack_length = stack.size;
#ifdef PGCONC_TSAN
  inside.thread_state = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
#ifdef PGCONC_TSAN
  __tsan_destroy_fiber(state_->inside.thread_state);
#endif
#ifdef PGCONC_ASAN
  // The last frames never return, and their poison would outlive the mapping.
  ASAN_UNPOISON_MEMORY_REGION(state_->inside.stack_bottom, state_->inside.stack_length);
#endif
  state_->allocator.deallocate(state_->stack);
}

void Fiber::resume() {
  state_->jump(state_->outside, state_->inside);
  frames_ = state_->inside.registers;
  const auto depth = static_cast<const char*>(state_->stack.sp) - static_cast<const char*>(frames_);
  frame_lines_ = std::min<std::size_t>(depth / cache_line, 16);
}

void Fiber::prefetch() const {
  pgconc::prefetch(state_.get(), sizeof(State) / cache_line + 1);
  pgconc::prefetch(frames_, frame_lines_);
}

void Fiber::suspend() {
  state_->jump(state_->inside, state_->outside);
}

}  // namespace pgconc::engine
