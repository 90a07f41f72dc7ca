#include <fcntl.h>
#include <poll.h>

#include <system_error>

#include "pool.hpp"
#include "scheduler.hpp"
#include "thread.hpp"

namespace pgconc::engine {
namespace {

class BlockingWaiter final : public Waiter {
 public:
  BlockingWaiter(int socket, const Control& control) : socket_(socket), control_(control) {}

  void await_socket(bool also_writable) override { await_once(socket_, also_writable); }
  void await_once(int socket, bool also_writable) override {
    pollfd watch{socket, static_cast<short>(also_writable ? POLLIN | POLLOUT : POLLIN), 0};
    while (poll(&watch, 1, -1) < 0 && errno == EINTR) {
    }
  }
  std::ptrdiff_t exchange(std::string_view request, char* buffer, std::size_t room) override {
    // libpq polls before it reads, so it can still use the socket after the run.
    if (!std::exchange(blocks_, true)) fcntl(socket_, F_SETFL, 0);
    while (!request.empty()) {
      const ssize_t sent = send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) break;
      request.remove_prefix(std::max<ssize_t>(sent, 0));
    }
    for (;;) {
      if (const ssize_t received = recv(socket_, buffer, room, 0); received >= 0) return received;
      if (errno != EINTR) return -errno;
    }
  }
  std::ptrdiff_t receive_now(char* buffer, std::size_t room) override {
    return receive_from(socket_, buffer, room);
  }
  void sleep_until(TimePoint time) override { control_.sleep_until(time); }
  void replace_socket(int socket) override {
    socket_ = socket;
    blocks_ = false;
  }

 private:
  int socket_;
  bool blocks_ = false;
  const Control& control_;
};

/// One OS thread for each client, as in a threaded application.
class ThreadScheduler final : public Scheduler {
 public:
  explicit ThreadScheduler(const SchedulerContext& context)
      : context_(context),
        pooled_(context.load.clients > context.load.connections),
        starts_in_queue_(pooled_ && !context.load.rate),
        pool_(context.lanes.size()),
        tickets_(context.load.clients) {
    for (Lane& lane : context_.lanes) {
      lane.recorder = &context_.recorders.add();
      waiters_.emplace_back(lane.connection->socket(), context_.control);
      lane.connection->attach(
          {&waiters_.back(), lane.recorder, &context_.control, &context_.prepared});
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
      context_.control.abort();
      release_workers();
      dismiss();
      fail_for_threads(context_.load.threads, started);
    }
  }

  ~ThreadScheduler() override { dismiss(); }

  void launch() override { release_workers(); }
  std::string_view waits_by() const override { return "blocking"; }

 private:
  void release_workers() {
    launched_.set();
    for (std::size_t lane = 0; pooled_ && lane < context_.lanes.size(); ++lane) pool_.release(lane);
  }

  void dismiss() {
    dismissed_.set();
    threads_.clear();
  }

  void work(std::uint32_t id) {
    Client client;
    client.id = id;
    context_.control.worker_ready();
    std::optional<std::size_t> lane;
    if (starts_in_queue_) {
      lane = tickets_[id].wait();
    } else {
      launched_.wait();
    }
    bool wants_more = context_.driver.admit(client);
    TimePoint now = Clock::now();
    if (lane) {
      if (wants_more && client.ready <= now)
        wants_more = context_.driver.serve(client, context_.lanes[*lane], now);
      pool_.release(*lane);
    }
    while (wants_more && await_turn(client, now)) wants_more = take_turn(client, now);
    context_.control.worker_done();
    // Ending a thread unmaps memory, which would slow the threads that are still on the clock.
    dismissed_.wait();
  }

  /// False if the client is finished.
  bool await_turn(Client& client, TimePoint& now) {
    const auto await_ready = [&] {
      if (client.ready <= now) return;
      context_.control.sleep_until(client.ready);
      now = Clock::now();
    };
    if (client.awaits_arrival) {
      await_ready();
      if (!context_.driver.take_arrival(client)) return false;
    }
    await_ready();
    return true;
  }

  bool take_turn(Client& client, TimePoint& now) {
    if (!pooled_) return context_.driver.serve(client, context_.lanes[client.id], now);
    pool_.request(tickets_[client.id]);
    const std::size_t lane = tickets_[client.id].wait();
    now = Clock::now();
    const bool wants_more = context_.driver.serve(client, context_.lanes[lane], now);
    pool_.release(lane);
    return wants_more;
  }

  SchedulerContext context_;
  bool pooled_;  ///< otherwise each client keeps a connection, and so its session state
  bool starts_in_queue_;
  Pool pool_;
  std::vector<Pool::Ticket> tickets_;
  std::deque<BlockingWaiter> waiters_;
  WakeSignal launched_;
  WakeSignal dismissed_;
  std::deque<Thread> threads_;
};

}  // namespace

std::unique_ptr<Scheduler> make_thread_scheduler(const SchedulerContext& context) {
  return std::make_unique<ThreadScheduler>(context);
}

}  // namespace pgconc::engine
