#include "virtual_clock.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "pgconc/base/clock.hpp"

namespace pgconc::engine {
namespace {

thread_local bool is_on_virtual_clock = false;

TimePoint time_of(const timespec& time) {
  return TimePoint(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

/// What the kernel would keep. All but `now` needs the lock.
struct Kernel {
  struct Sleeper {
    const void* futex = nullptr;
    int epoll = -1;
    TimePoint deadline = TimePoint::max();
    bool is_woken = false;
    std::condition_variable woken;
  };
  /// A timer or an eventfd, edge-triggered.
  struct Source {
    int epoll = -1;
    epoll_event event{};
    TimePoint fires = TimePoint::max();
  };

  TimePoint due(const Sleeper& sleeper) const {
    TimePoint first = sleeper.deadline;
    for (const auto& [descriptor, source] : sources) {
      if (source.epoll == sleeper.epoll) first = std::min(first, source.fires);
    }
    return first;
  }

  void wake_if(const std::function<bool(const Sleeper&)>& chosen) {
    for (Sleeper& sleeper : sleepers) {
      if (sleeper.is_woken || !chosen(sleeper)) continue;
      sleeper.is_woken = true;
      ++running;
      sleeper.woken.notify_one();
    }
  }
  void wake_due() {
    wake_if([this](const Sleeper& sleeper) { return due(sleeper) <= now.load(); });
  }

  void stop_running() {
    if (--running > 0 || sleepers.empty()) return;
    TimePoint next = TimePoint::max();
    for (const Sleeper& sleeper : sleepers) next = std::min(next, due(sleeper));
    if (next == TimePoint::max()) {
      std::fputs("every thread waits, and no timer is set\n", stderr);
      std::abort();
    }
    now = std::max(now.load(), next);
    wake_due();
  }

  void sleep(std::unique_lock<std::mutex>& lock, const void* futex, int epoll, TimePoint deadline) {
    const auto sleeper = sleepers.emplace(sleepers.end());
    sleeper->futex = futex;
    sleeper->epoll = epoll;
    sleeper->deadline = deadline;
    if (due(*sleeper) > now.load()) {
      stop_running();
      sleeper->woken.wait(lock, [&] { return sleeper->is_woken; });
    }
    sleepers.erase(sleeper);
  }

  void fire(int descriptor, TimePoint time) {
    const std::lock_guard lock(mutex);
    sources.at(descriptor).fires = time;
    wake_due();
  }

  std::mutex mutex;
  std::atomic<TimePoint> now{};
  int running = 0;
  std::list<Sleeper> sleepers;
  std::map<int, Source> sources;
} kernel;

struct ThreadStart {
  void* (*body)(void*);
  void* argument;
};

void* run_on_virtual_clock(void* start) {
  const std::unique_ptr<ThreadStart> own(static_cast<ThreadStart*>(start));
  is_on_virtual_clock = true;
  void* const result = own->body(own->argument);
  const std::lock_guard lock(kernel.mutex);
  kernel.stop_running();
  return result;
}

}  // namespace

VirtualClock::VirtualClock() {
  kernel.now = TimePoint(std::chrono::hours(1));
  kernel.running = 1;
  kernel.sources.clear();
  is_on_virtual_clock = true;
}

VirtualClock::~VirtualClock() {
  is_on_virtual_clock = false;
}

// tests/CMakeLists.txt lists these for the linker's --wrap.
TimePoint real_now() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");
TimePoint virtual_now() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");

TimePoint virtual_now() {
  return is_on_virtual_clock ? kernel.now.load() : real_now();
}

extern "C" {

long __real_syscall(long number, ...);
decltype(pthread_create) __real_pthread_create;
decltype(epoll_ctl) __real_epoll_ctl;
decltype(epoll_wait) __real_epoll_wait;
decltype(timerfd_settime) __real_timerfd_settime;
decltype(eventfd_write) __real_eventfd_write;

long __wrap_syscall(long number, const std::atomic<std::uint32_t>* word, int operation, int value,
                    const timespec* deadline, void* other, int bits) {
  if (!is_on_virtual_clock || number != SYS_futex)
    return __real_syscall(number, word, operation, value, deadline, other, bits);
  std::unique_lock lock(kernel.mutex);
  if (operation == FUTEX_WAKE_PRIVATE) {
    kernel.wake_if([&](const Kernel::Sleeper& sleeper) { return sleeper.futex == word; });
    return 0;
  }
  const TimePoint end = deadline == nullptr ? TimePoint::max() : time_of(*deadline);
  if (word->load() == static_cast<std::uint32_t>(value)) kernel.sleep(lock, word, -1, end);
  if (kernel.now.load() < end) return 0;
  errno = ETIMEDOUT;
  return -1;
}

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                          void* argument) {
  if (!is_on_virtual_clock) return __real_pthread_create(thread, attributes, body, argument);
  {
    const std::lock_guard lock(kernel.mutex);
    ++kernel.running;
  }
  return __real_pthread_create(thread, attributes, run_on_virtual_clock,
                               new ThreadStart{body, argument});
}

int __wrap_epoll_ctl(int epoll, int operation, int descriptor, epoll_event* event) {
  if (!is_on_virtual_clock) return __real_epoll_ctl(epoll, operation, descriptor, event);
  const std::lock_guard lock(kernel.mutex);
  kernel.sources[descriptor] = {epoll, *event};
  return 0;
}

int __wrap_epoll_wait(int epoll, epoll_event* events, int room, int timeout) {
  if (!is_on_virtual_clock) return __real_epoll_wait(epoll, events, room, timeout);
  std::unique_lock lock(kernel.mutex);
  if (timeout != 0) kernel.sleep(lock, nullptr, epoll, TimePoint::max());
  int count = 0;
  for (auto& [descriptor, source] : kernel.sources) {
    if (source.epoll != epoll || source.fires > kernel.now.load()) continue;
    source.fires = TimePoint::max();
    events[count++] = source.event;
  }
  return count;
}

int __wrap_timerfd_settime(int timer, int flags, const itimerspec* setting, itimerspec* before) {
  if (!is_on_virtual_clock) return __real_timerfd_settime(timer, flags, setting, before);
  kernel.fire(timer, time_of(setting->it_value));
  return 0;
}

int __wrap_eventfd_write(int descriptor, eventfd_t value) {
  if (!is_on_virtual_clock) return __real_eventfd_write(descriptor, value);
  kernel.fire(descriptor, kernel.now);
  return 0;
}

}  // extern "C"

}  // namespace pgconc::engine
