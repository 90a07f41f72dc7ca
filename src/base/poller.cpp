#include "pgconc/base/poller.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "pgconc/base/error.hpp"

namespace pgconc {

Poller::Poller(std::size_t sockets)
    : epoll_(epoll_create1(EPOLL_CLOEXEC)),
      timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)),
      wake_(eventfd(0, EFD_CLOEXEC)),
      events_(sockets + 2) {
  if (!epoll_ || !timer_ || !wake_) throw_system_error("cannot create an event loop");
  ready_.reserve(sockets);
  // Edge-triggered, so that neither has to be read.
  watch(timer_.get(), 0, EPOLLIN | EPOLLET, &timer_);
  watch(wake_.get(), 0, EPOLLIN | EPOLLET, &wake_);
}

void Poller::watch(int socket, std::uint32_t before, std::uint32_t after, void* owner) {
  epoll_event event{after, {owner}};
  const int operation = before == 0 ? EPOLL_CTL_ADD : after == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
  // libpq closes the socket of a broken connection, which also removes it.
  if (epoll_ctl(epoll_.get(), operation, socket, &event) != 0 && after != 0) {
    throw_system_error("cannot watch a socket");
  }
}

const std::vector<void*>& Poller::wait_until(TimePoint time) {
  set_alarm(time);
  return collect(-1);
}

void Poller::set_alarm(TimePoint time) {
  // A timer that is set too early costs one idle turn, which is cheaper than moving it.
  if (time >= armed_) return;
  const itimerspec setting{{}, to_timespec(time)};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
  armed_ = time;
}

void Poller::wake() {
  eventfd_write(wake_.get(), 1);
}

const std::vector<void*>& Poller::collect(int timeout) {
  const int count =
      epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), timeout);
  ready_.clear();
  for (int i = 0; i < count; ++i) {
    void* const owner = events_[i].data.ptr;
    if (owner == &timer_) {
      armed_ = TimePoint::max();
    } else if (owner != &wake_) {
      ready_.push_back(owner);
    }
  }
  return ready_;
}

}  // namespace pgconc
