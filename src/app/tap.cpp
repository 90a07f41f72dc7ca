#include "pgconc/app/tap.hpp"

namespace pgconc::app {

Tap::Wire::Wire(Tap& tap, std::size_t instance, Poller& poller)
    : tap_(tap), instance_(instance), poller_(poller) {
  const MutexLock lock(tap_.mutex_);
  tap_.wires_.push_back(this);
}

Tap::Wire::~Wire() {
  const MutexLock lock(tap_.mutex_);
  tap_.wires_.remove(this);
  tap_.note_change();
}

bool Tap::Wire::from_client(const wire::Message& message) {
  const MutexLock lock(tap_.mutex_);
  const std::shared_ptr<ProxiedStatement> execution = conversation_.from_client(message);
  if (!execution) return false;
  execution->instance = instance_;
  if (tap_.holds_ || tap_.arrivals_.size() < most_statements) tap_.arrivals_.push_back(execution);
  tap_.note_change();
  execution->is_held = tap_.holds_;
  if (tap_.holds_) held_ = execution;
  return tap_.holds_;
}

bool Tap::Wire::is_held() const {
  const MutexLock lock(tap_.mutex_);
  return held_->is_held;
}

void Tap::Wire::from_server(const wire::Message& message) {
  const MutexLock lock(tap_.mutex_);
  const bool was_busy = conversation_.is_busy();
  conversation_.from_server(message);
  if (was_busy && !conversation_.is_busy()) tap_.note_change();
}

void Tap::note_change() {
  has_changed_ = true;
  changed_.notify_one();
}

void Tap::hold(bool holds) {
  const MutexLock lock(mutex_);
  holds_ = holds;
  for (const Wire* wire : wires_) {
    if (!holds && wire->held_ && std::exchange(wire->held_->is_held, false)) wire->poller_.wake();
  }
}

bool Tap::holds() {
  const MutexLock lock(mutex_);
  return holds_;
}

void Tap::release(ProxiedStatement& execution) {
  const MutexLock lock(mutex_);
  execution.is_held = false;
  for (const Wire* wire : wires_) {
    if (wire->held_.get() == &execution) wire->poller_.wake();
  }
}

Tap::Sight Tap::look(TimePoint latest) {
  MutexLock lock(mutex_);
  while (!has_changed_ && lock.wait_until(changed_, latest)) {
  }
  Sight sight{std::exchange(arrivals_, {}), {}, std::exchange(has_changed_, false)};
  for (const Wire* wire : wires_) {
    const Conversation& own = wire->conversation_;
    sight.backends.push_back({wire->instance_, own.pid(), own.is_busy(), own.in_transaction()});
  }
  return sight;
}

void Tap::nudge() {
  const MutexLock lock(mutex_);
  note_change();
}

ProxiedReply Tap::reply_to(const ProxiedStatement& execution) {
  const MutexLock lock(mutex_);
  return execution.reply;
}

}  // namespace pgconc::app
