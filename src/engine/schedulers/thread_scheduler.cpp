#include <poll.h>
#include <sys/prctl.h>

#include <system_error>

#include "pool.hpp"
#include "scheduler.hpp"
#include "thread.hpp"

namespace pgconc::engine {
namespace {

class BlockingWaiter final : public Waiter {
 public:
  BlockingWaiter(int socket, const Control& control) : socket_(socket), control_(control) {}

  void await_socket(bool also_writable) override {
    pollfd watch{socket_, static_cast<short>(also_writable ? POLLIN | POLLOUT : POLLIN), 0};
    poll(&watch, 1, -1);
  }
  void sleep_until(TimePoint time) override { control_.sleep_until(time); }
  void replace_socket(int socket) override { socket_ = socket; }

 private:
  int socket_;
  const Control& control_;
};

/// One OS thread for each client, as in a threaded application.
class ThreadScheduler final : public Scheduler {
 public:
  explicit ThreadScheduler(const Stage& stage)
      : stage_(stage),
        pooled_(stage.load.clients > stage.load.connections),
        starts_in_queue_(pooled_ && !stage.load.rate),
        pool_(stage.lanes.size()),
        tickets_(stage.load.clients) {
    for (Lane& lane : stage_.lanes) {
      lane.tally = &stage_.tallies.add();
      waiters_.emplace_back(lane.connection->socket(), stage_.control);
      lane.connection->attach({&waiters_.back(), lane.tally, &stage_.control, &stage_.prepared});
    }
    try {
      for (std::uint32_t id = 0; id < tickets_.size(); ++id) {
        // All are due at the launch, so all queue before it. Waking 800 threads only for 790 of
        // them to queue would be charged to the server.
        if (starts_in_queue_) pool_.request(tickets_[id]);
        threads_.emplace_back([this, id] { work(id); });
      }
    } catch (const std::exception&) {
      const std::size_t started = threads_.size();
      stage_.control.abort();
      release_workers();
      dismiss();
      fail_for_threads(stage_.load.threads, started);
    }
  }

  ~ThreadScheduler() override { dismiss(); }

  void launch() override { release_workers(); }

 private:
  void release_workers() {
    launched_.set();
    for (std::size_t lane = 0; pooled_ && lane < stage_.lanes.size(); ++lane) pool_.release(lane);
  }

  void dismiss() {
    dismissed_.set();
    threads_.clear();
  }

  void work(std::uint32_t id) {
    Client client;
    client.id = id;
    // The kernel would otherwise let each sleep run 50 microseconds over, and arrivals start late.
    prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
    stage_.control.worker_ready();
    std::optional<std::size_t> lane;
    if (starts_in_queue_) {
      lane = tickets_[id].wait();
    } else {
      launched_.wait();
    }
    bool wants_more = stage_.driver.admit(client);
    TimePoint now = Clock::now();
    if (lane) {
      if (wants_more && client.ready <= now)
        wants_more = stage_.driver.serve(client, stage_.lanes[*lane], now);
      pool_.release(*lane);
    }
    while (wants_more && await_turn(client, now)) wants_more = take_turn(client, now);
    stage_.control.worker_done();
    // Ending a thread unmaps memory, which would slow the threads that are still on the clock.
    dismissed_.wait();
  }

  /// False if the client is finished.
  bool await_turn(Client& client, TimePoint& now) {
    const auto await_ready = [&] {
      if (client.ready <= now) return;
      stage_.control.sleep_until(client.ready);
      now = Clock::now();
    };
    if (client.awaits_arrival) {
      await_ready();
      if (!stage_.driver.take_arrival(client)) return false;
    }
    await_ready();
    return true;
  }

  bool take_turn(Client& client, TimePoint& now) {
    if (!pooled_) return stage_.driver.serve(client, stage_.lanes[client.id], now);
    pool_.request(tickets_[client.id]);
    const std::size_t lane = tickets_[client.id].wait();
    now = Clock::now();
    const bool wants_more = stage_.driver.serve(client, stage_.lanes[lane], now);
    pool_.release(lane);
    return wants_more;
  }

  Stage stage_;
  bool pooled_;  ///< otherwise each client keeps a connection, and so its session state
  bool starts_in_queue_;
  Pool pool_;
  std::vector<Pool::Ticket> tickets_;
  std::deque<BlockingWaiter> waiters_;
  Event launched_;
  Event dismissed_;
  std::deque<Thread> threads_;
};

}  // namespace

std::unique_ptr<Scheduler> make_thread_scheduler(const Stage& stage) {
  return std::make_unique<ThreadScheduler>(stage);
}

}  // namespace pgconc::engine
