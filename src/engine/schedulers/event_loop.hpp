#pragma once

#include <deque>

#include "client_queue.hpp"
#include "pgconc/base/poller.hpp"
#include "pgconc/engine/fiber.hpp"
#include "scheduler.hpp"

namespace pgconc::engine {

/// One thread's share of a run. Each lane is a fiber; each client is a small record in a queue
/// ordered by when it is ready, so idle clients cost neither stacks nor CPU.
class EventLoop {
 public:
  /// Takes the lanes whose number is `index` modulo the number of loops.
  EventLoop(const SchedulerContext& context, std::size_t index, ClientQueue& queue);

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
    bool serve_next(bool wants_more, TimePoint now);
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

  void dispatch(TimePoint now);
  void wait();

  SchedulerContext context_;
  bool pooled_;  ///< otherwise each client keeps a connection, and so its session state
  Poller poller_;
  ClientQueue& queue_;
  ClientQueue::Seat* seat_ = nullptr;
  std::deque<Worker> workers_;
  std::vector<Worker*> idle_;  ///< if pooled
  TimeQueue<Worker> sleeping_;
};

}  // namespace pgconc::engine
