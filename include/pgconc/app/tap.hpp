#pragma once

#include <list>

#include "pgconc/app/conversation.hpp"
#include "pgconc/base/clock.hpp"
#include "pgconc/base/guarded.hpp"
#include "pgconc/base/poller.hpp"

namespace pgconc::app {

/// Shows one thread what passes through some proxies, and lets it hold statements back.
class Tap {
 public:
  /// Later ones are not kept, until `look` is called.
  static constexpr std::size_t most_statements = 10'000;

  struct Backend {
    std::size_t instance = 0;
    int pid = 0;
    bool is_busy = false;
    bool in_transaction = false;
  };
  struct Sight {
    /// Since the last look. Use `reply_to` for what may still change.
    std::vector<std::shared_ptr<ProxiedStatement>> arrivals;
    std::vector<Backend> backends;
    bool has_changed = false;
  };

  /// One connection of a proxy.
  class Wire {
   public:
    /// `poller` is woken when a statement is released.
    Wire(Tap& tap, std::size_t instance, Poller& poller);
    Wire(const Wire&) = delete;
    Wire& operator=(const Wire&) = delete;
    ~Wire();

    /// Call it before the server gets the message. True if it must wait while `is_held`.
    bool from_client(const wire::Message& message);
    bool is_held() const;
    /// Call it before the client gets the message.
    void from_server(const wire::Message& message);

   private:
    friend class Tap;
    Tap& tap_;
    std::size_t instance_;
    Poller& poller_;
    Conversation conversation_;
    std::shared_ptr<ProxiedStatement> held_;  ///< the latest that was
  };

  /// From now on each statement waits for `release`, or none does.
  void hold(bool holds);
  bool holds();
  void release(ProxiedStatement& execution);
  /// Returns once anything has changed since the last look, or at `latest`.
  Sight look(TimePoint latest = {});
  /// Counts as a change. Any thread may call it.
  void nudge();
  ProxiedReply reply_to(const ProxiedStatement& execution);

 private:
  void note_change() REQUIRES_LOCK(mutex_);

  Mutex mutex_;
  std::condition_variable changed_;
  std::list<const Wire*> wires_ GUARDED_BY(mutex_);
  std::vector<std::shared_ptr<ProxiedStatement>> arrivals_ GUARDED_BY(mutex_);
  bool has_changed_ GUARDED_BY(mutex_) = false;
  bool holds_ GUARDED_BY(mutex_) = false;
};

}  // namespace pgconc::app
