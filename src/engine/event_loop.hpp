#pragma once

#include <deque>

#include "fiber.hpp"
#include "pgconc/base/poller.hpp"
#include "scheduler.hpp"

namespace pgconc::engine {

/// One thread's share of a run. Each lane is a fiber; each client is a small record in a queue
/// ordered by when it is ready, so idle clients cost neither stacks nor CPU.
class EventLoop {
 public:
  /// Takes the lanes whose number is `index` modulo the number of loops, and their clients.
  EventLoop(const Stage& stage, std::size_t index);

  /// Returns when every client is finished.
  void run();

  /// Makes the loop notice an abort. Any thread may call it.
  void wake() { poller_.wake(); }

 private:
  /// A lane and the fiber that serves clients on it.
  class Worker final : public Waiter {
   public:
    Worker(EventLoop& loop, Lane& lane);
    void await_socket(bool also_writable) override;
    void sleep_until(TimePoint time) override;
    void replace_socket(int socket) override;

    /// From the loop. A null client ends the fiber.
    void assign(Client* client);
    /// Starts to load what `on_socket_ready` will need, and itself reads only this object.
    void prefetch() const;
    void on_socket_ready();
    void on_time() { fiber_.resume(); }

   private:
    void work();
    bool may_continue(TimePoint now) const;
    void watch(std::uint32_t events);

    EventLoop& loop_;
    Lane& lane_;
    // Copies, so that `prefetch` follows no pointer.
    const Connection* connection_;
    const Executor* executor_;
    const void* native_;
    int socket_;
    Fiber fiber_;
    Client* client_ = nullptr;
    std::uint32_t watched_ = 0;
    bool awaits_socket_ = false;
    bool has_waited_ = false;
  };

  /// Earliest first, and among equals in order of arrival.
  template <typename Item>
  class Agenda {
   public:
    void reserve(std::size_t size) { heap_.reserve(size); }
    bool empty() const { return heap_.empty(); }
    TimePoint next_time() const { return empty() ? TimePoint::max() : heap_.front().time; }
    void push(TimePoint time, Item* item) {
      heap_.push_back({time, arrivals_++, item});
      std::push_heap(heap_.begin(), heap_.end(), later);
    }
    Item* pop() {
      std::pop_heap(heap_.begin(), heap_.end(), later);
      Item* const item = heap_.back().item;
      heap_.pop_back();
      return item;
    }

   private:
    struct Entry {
      TimePoint time;
      std::uint64_t order;
      Item* item;
    };
    static bool later(const Entry& a, const Entry& b) {
      return a.time != b.time ? a.time > b.time : a.order > b.order;
    }
    std::vector<Entry> heap_;
    std::uint64_t arrivals_ = 0;
  };

  void dispatch(TimePoint now);
  bool has_free_worker() const { return !pooled_ || !idle_.empty(); }
  void wait();

  Stage stage_;
  bool pooled_;  ///< otherwise each client keeps a connection, and so its session state
  Poller poller_;
  std::vector<Client> clients_;
  std::deque<Worker> workers_;
  std::vector<Worker*> idle_;  ///< if pooled
  Agenda<Client> waiting_;
  Agenda<Worker> sleeping_;
  std::size_t unfinished_ = 0;
};

}  // namespace pgconc::engine
