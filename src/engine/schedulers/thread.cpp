#include "thread.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <mutex>
#include <system_error>
#include <vector>

namespace pgconc::engine {
namespace {

/// Keeps the stacks of ended threads for the next run. The C library keeps too few, and making and
/// removing 800 takes longer than starting their threads.
class SpareStacks {
 public:
  SpareStacks() { spare_.reserve(most_kept); }

  void* take() {
    const std::lock_guard lock(mutex_);
    if (!spare_.empty()) {
      void* const stack = spare_.back();
      spare_.pop_back();
      return stack;
    }
    void* const stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack != MAP_FAILED && mprotect(stack, guard_size, PROT_NONE) == 0) return stack;
    const int error = errno;
    if (stack != MAP_FAILED) munmap(stack, stack_size);
    is_short_ = true;
    throw std::system_error(error, std::generic_category());
  }

  void give_back(void* stack) {
    const std::lock_guard lock(mutex_);
    if (!is_short_ && spare_.size() < most_kept) return spare_.push_back(stack);
    munmap(stack, stack_size);
  }

 private:
  static constexpr std::size_t most_kept = 2000;
  static constexpr std::size_t guard_size = 4096;

  std::mutex mutex_;
  std::vector<void*> spare_;
  bool is_short_ = false;  ///< of address space, which the error's report will need
};

SpareStacks& spare_stacks() {
  static SpareStacks stacks;
  return stacks;
}

}  // namespace

Thread::Thread(std::function<void()> body) : body_(std::move(body)), stack_(spare_stacks().take()) {
  const auto start = [](void* self) -> void* {
    // By default the kernel may wake a sleeper 50 µs late, which would count as latency.
    prctl(PR_SET_TIMERSLACK, 1);
    static_cast<Thread*>(self)->body_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack_, stack_size);
  const int error = pthread_create(&handle_, &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (error == 0) return;
  munmap(stack_, stack_size);
  throw std::system_error(error, std::generic_category());
}

Thread::~Thread() {
  pthread_join(handle_, nullptr);
  spare_stacks().give_back(stack_);
}

}  // namespace pgconc::engine
