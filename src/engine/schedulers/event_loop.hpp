#pragma once

#include <deque>

#include "client_queue.hpp"
#include "pgconc/base/poller.hpp"
#include "pgconc/engine/fiber.hpp"
#include "ring.hpp"
#include "scheduler.hpp"

namespace pgconc::engine {

/// One thread's share of a run. Each lane is a fiber; each client is a small record in a queue
/// ordered by when it is ready, so idle clients cost neither stacks nor CPU.
class EventLoop {
 public:
  /// Takes the lanes whose number is `index` modulo the number of loops.
  EventLoop(const SchedulerContext& context, std::size_t index, ClientQueue& queue);

  /// These two are for its own thread. This one comes before the clock starts.
  void prepare();
  /// Returns when every client is finished.
  void run();

  bool had_ring() const { return had_ring_; }

  /// Makes the loop notice an abort. Any thread may call it.
  void wake() { poller_.wake(); }

 private:
  /// A lane and the fiber that serves clients on it.
  class Worker final : public Waiter {
   public:
    Worker(EventLoop& loop, Lane& lane, std::size_t slot);
    void await_socket(bool also_writable) override;
    void await_once(int socket, bool also_writable) override;
    std::ptrdiff_t exchange(std::string_view request, char* buffer, std::size_t room) override;
    std::ptrdiff_t receive_now(char* buffer, std::size_t room) override;
    void sleep_until(TimePoint time) override;
    void replace_socket(int socket) override;

    /// From the loop. A null client ends the fiber.
    void assign(Client* client);
    /// Starts to load what `on_socket_ready` will need, and itself reads only this object.
    void prefetch() const;
    /// Likewise, once that has come.
    void prefetch_more() const {
      connection_->prefetch_buffers();
      executor_->prefetch();
    }
    void on_socket_ready();
    void resume() { fiber_.resume(); }
    void watch(std::uint32_t events);
    /// Gives the connection what the ring has read for it. libpq goes on from the socket after the
    /// run, and must not begin in the middle of a message.
    void leave_ring();
    bool is_direct() const { return connection_->is_direct(); }

   private:
    void work();
    std::ptrdiff_t exchange_when_ready(std::string_view request, char* buffer, std::size_t room);
    bool serve_next(bool wants_more, TimePoint now);

    EventLoop& loop_;
    Lane& lane_;
    // Copies, so that `prefetch` follows no pointer.
    const Connection* connection_;
    const Executor* executor_;
    const void* transport_;
    int socket_;
    Fiber fiber_;
    Client* client_ = nullptr;
    std::uint32_t watched_ = 0;
    bool awaits_socket_ = false;
    bool has_waited_ = false;
    std::size_t slot_;  ///< in the ring
  };

  void dispatch(TimePoint now);
  void wait();
  void take_turns(const std::vector<void*>& ready, void (Worker::*turn)());

  SchedulerContext context_;
  bool pooled_;  ///< otherwise each client keeps a connection, and so its session state
  Poller poller_;
  ClientQueue& queue_;
  ClientQueue::Seat* seat_ = nullptr;
  std::deque<Worker> workers_;
  std::vector<Worker*> idle_;  ///< if pooled
  TimeQueue<Worker> sleeping_;
  /// It carries the direct transport's exchanges. Timers and all other waits stay with the poller.
  std::unique_ptr<Ring> ring_;
  bool had_ring_ = false;
  std::vector<void*> answered_;
};

}  // namespace pgconc::engine
