#pragma once

#include <vector>

#include "futex.hpp"
#include "pgconc/base/guarded.hpp"

namespace pgconc::engine {

/// A first-come, first-served pool of numbered resources. A released one is handed straight to
/// the longest waiter, which alone is woken, so a thread that releases and asks again at once
/// cannot jump the queue. It starts empty: `release` stocks it.
class Pool {
 public:
  /// One thread's place in the queue. It must outlive every thread's use of the pool.
  class Ticket {
   public:
    /// Blocks until the pool has granted the latest `request`.
    std::size_t wait() {
      granted_.wait();
      return resource_;
    }

   private:
    friend class Pool;
    WakeSignal granted_;
    std::size_t resource_ = 0;
    Ticket* next_ = nullptr;
  };

  explicit Pool(std::size_t capacity) { idle_.reserve(capacity); }

  /// Joins the queue without blocking.
  void request(Ticket& ticket) {
    ticket.granted_.reset();
    MutexLock lock(mutex_);
    if (idle_.empty()) {
      ticket.next_ = nullptr;
      (first_ == nullptr ? first_ : last_->next_) = &ticket;
      last_ = &ticket;
      return;
    }
    ticket.resource_ = idle_.back();
    idle_.pop_back();
    lock.unlock();
    ticket.granted_.set_for_self();
  }

  void release(std::size_t resource) {
    MutexLock lock(mutex_);
    Ticket* const waiter = first_;
    if (waiter == nullptr) {
      idle_.push_back(resource);
      return;
    }
    first_ = waiter->next_;
    lock.unlock();
    waiter->resource_ = resource;
    waiter->granted_.set();
  }

 private:
  Mutex mutex_;
  std::vector<std::size_t> idle_ GUARDED_BY(mutex_);
  Ticket* first_ GUARDED_BY(mutex_) = nullptr;
  Ticket* last_ GUARDED_BY(mutex_) = nullptr;
};

}  // namespace pgconc::engine
