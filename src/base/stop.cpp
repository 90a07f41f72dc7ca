#include "pgconc/base/stop.hpp"

#include "pgconc/base/error.hpp"

namespace pgconc {

Stop::Callback::Callback(const Stop& stop, std::function<void()> action) : stop_(stop) {
  const MutexLock lock(stop_.mutex_);
  if (stop_.requested()) action();
  entry_ = stop_.actions_.insert(stop_.actions_.end(), std::move(action));
}

Stop::Callback::~Callback() {
  const MutexLock lock(stop_.mutex_);
  stop_.actions_.erase(entry_);
}

void Stop::request() {
  const MutexLock lock(mutex_);
  if (requested_.exchange(true)) return;
  changed_.notify_all();
  for (const auto& action : actions_) action();
}

void Stop::throw_if_requested() const {
  if (requested()) throw Interrupted();
}

bool Stop::sleep_until(TimePoint time) const {
  MutexLock lock(mutex_);
  while (!requested() && lock.wait_until(changed_, time)) {
  }
  return !requested();
}

}  // namespace pgconc
