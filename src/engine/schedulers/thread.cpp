#include "thread.hpp"

#include <sys/prctl.h>

#include <system_error>

namespace pgconc::engine {

Thread::Thread(std::function<void()> body) : body_(std::move(body)) {
  const auto start = [](void* self) -> void* {
    // By default the kernel may wake a sleeper 50 µs late, which would count as latency.
    prctl(PR_SET_TIMERSLACK, 1);
    static_cast<Thread*>(self)->body_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  const int error = pthread_create(&handle_, &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

}  // namespace pgconc::engine
