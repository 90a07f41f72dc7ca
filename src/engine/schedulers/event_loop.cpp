#include "event_loop.hpp"

#include "pgconc/base/prefetch.hpp"
#include "thread.hpp"

namespace pgconc::engine {

EventLoop::Worker::Worker(EventLoop& loop, Lane& lane, std::size_t slot)
    : loop_(loop),
      lane_(lane),
      connection_(lane.connection),
      executor_(lane.executor.get()),
      transport_(connection_->transport_state()),
      socket_(lane.connection->socket()),
      fiber_([this] { work(); }),
      slot_(slot) {
  lane.connection->attach({this, lane.recorder, &loop.context_.control, &loop.context_.prepared});
}

void EventLoop::Worker::await_socket(bool also_writable) {
  watch(also_writable ? EPOLLIN | EPOLLOUT : EPOLLIN);
  awaits_socket_ = has_waited_ = true;
  fiber_.suspend();
  awaits_socket_ = false;
}

void EventLoop::Worker::await_once(int socket, bool also_writable) {
  socket_ = socket;
  await_socket(also_writable);
  watch(0);
}

std::ptrdiff_t EventLoop::Worker::exchange(std::string_view request, char* buffer,
                                           std::size_t room) {
  if (!loop_.ring_) return exchange_when_ready(request, buffer, room);
  watch(0);
  loop_.ring_->exchange(slot_, socket_, request, buffer, room);
  has_waited_ = true;
  fiber_.suspend();
  return loop_.ring_->received(slot_);
}

std::ptrdiff_t EventLoop::Worker::exchange_when_ready(std::string_view request, char* buffer,
                                                      std::size_t room) {
  while (!request.empty()) {
    const ssize_t sent = send(socket_, request.data(), request.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      request.remove_prefix(sent);
    } else if (errno == EAGAIN) {
      await_socket(true);
    } else {
      break;
    }
  }
  for (;;) {
    await_socket(false);
    const std::ptrdiff_t received = receive_from(socket_, buffer, room);
    if (received != -EAGAIN) return received;
  }
}

std::ptrdiff_t EventLoop::Worker::receive_now(char* buffer, std::size_t room) {
  const auto taken = loop_.ring_ ? loop_.ring_->take(slot_, buffer, room) : std::nullopt;
  return taken ? *taken : receive_from(socket_, buffer, room);
}

void EventLoop::Worker::sleep_until(TimePoint time) {
  loop_.sleeping_.push(time, this);
  fiber_.suspend();
}

void EventLoop::Worker::replace_socket(int socket) {
  if (loop_.ring_) loop_.ring_->forget(slot_);
  socket_ = socket;
  transport_ = connection_->transport_state();
  watched_ = 0;  // closing removed it, and its number may already be another's
}

void EventLoop::Worker::leave_ring() {
  if (!lane_.down && loop_.ring_->holds_bytes(slot_)) lane_.connection->is_alive();
}

void EventLoop::Worker::assign(Client* client) {
  client_ = client;
  fiber_.resume();
}

void EventLoop::Worker::prefetch() const {
  fiber_.prefetch();
  pgconc::prefetch(connection_, sizeof(Connection) / cache_line);
  pgconc::prefetch(transport_, 8);
  pgconc::prefetch(executor_, 6);
  pgconc::prefetch(&lane_, 1);
  pgconc::prefetch(client_, 2);
}

void EventLoop::Worker::on_socket_ready() {
  if (awaits_socket_) {
    fiber_.resume();
  } else {
    watch(0);  // an idle connection got a notice or was closed; it must not make the loop spin
  }
}

void EventLoop::Worker::work() {
  while (client_ != nullptr) {
    TimePoint now = Clock::now();
    bool wants_more = false;
    do {
      has_waited_ = false;
      wants_more = loop_.context_.driver.serve(*client_, lane_, now);
    } while (serve_next(wants_more, now));
    if (loop_.pooled_) loop_.idle_.push_back(this);
    fiber_.suspend();
  }
}

/// The lane goes straight on to a client that is ready, unless that would never let others run.
bool EventLoop::Worker::serve_next(bool wants_more, TimePoint now) {
  const bool own_is_ready = wants_more && !client_->awaits_arrival && client_->ready <= now;
  if (!loop_.pooled_ && has_waited_ && own_is_ready) return true;
  loop_.queue_.give_back(*loop_.seat_, *client_, wants_more);
  Client* const next =
      loop_.pooled_ && has_waited_ ? loop_.queue_.take(*loop_.seat_, now) : nullptr;
  if (next != nullptr) client_ = next;
  return next != nullptr;
}

void EventLoop::Worker::watch(std::uint32_t events) {
  if (events == watched_ || socket_ < 0) return;
  loop_.poller_.watch(socket_, watched_, events, this);
  watched_ = events;
}

EventLoop::EventLoop(const SchedulerContext& context, std::size_t index, ClientQueue& queue)
    : context_(context),
      pooled_(context.load.clients > context.load.connections),
      poller_(context.lanes.size() / context.load.threads + 1),
      queue_(queue) {
  const auto loops = static_cast<std::size_t>(context.load.threads);
  Recorder* const recorder = &context.recorders.add();
  for (std::size_t lane = index; lane < context.lanes.size(); lane += loops) {
    context.lanes[lane].recorder = recorder;
    idle_.push_back(&workers_.emplace_back(*this, context.lanes[lane], workers_.size()));
  }
  seat_ = &queue.add_seat(workers_.size(), [this] { wake(); });
  sleeping_.reserve(workers_.size());
}

void EventLoop::prepare() {
  const auto is_direct = [](const Worker& worker) { return worker.is_direct(); };
  std::vector<void*> owners;
  for (Worker& worker : workers_) owners.push_back(&worker);
  if (any_of(workers_, is_direct)) ring_ = Ring::open(owners, poller_.descriptor());
  had_ring_ = ring_ != nullptr;
  answered_.reserve(workers_.size());
  for (Worker& worker : workers_) {
    if (!ring_) worker.watch(EPOLLIN);
  }
}

void EventLoop::run() {
  for (;;) {
    if (seat_->free_lanes > 0 || !sleeping_.empty()) {
      dispatch(context_.control.aborted() ? TimePoint::max() : Clock::now());
    }
    if (queue_.is_done()) break;
    wait();
  }
  for (Worker& worker : workers_) worker.assign(nullptr);
  if (!ring_) return;
  ring_->stop_receiving();
  for (Worker& worker : workers_) worker.leave_ring();
  ring_.reset();
}

void EventLoop::dispatch(TimePoint now) {
  while (sleeping_.has_due(now)) sleeping_.pop()->resume();
  while (Client* const client = queue_.take(*seat_, now)) {
    Worker* const worker = pooled_ ? idle_.back() : &workers_[client->id / context_.load.threads];
    if (pooled_) idle_.pop_back();
    worker->assign(client);
  }
}

void EventLoop::wait() {
  const TimePoint next = std::min(sleeping_.next_time(), queue_.set_alarm(*seat_));
  const bool is_due =
      next != TimePoint::max() && (context_.control.aborted() || next <= Clock::now());
  if (!ring_ || !ring_->is_busy()) {
    return take_turns(is_due ? poller_.poll() : poller_.wait_until(next), &Worker::on_socket_ready);
  }
  if (!is_due) poller_.set_alarm(next);
  answered_.clear();
  const bool poller_is_ready = ring_->turn(!is_due, answered_);
  take_turns(answered_, &Worker::resume);
  if (poller_is_ready) take_turns(poller_.poll(), &Worker::on_socket_ready);
}

void EventLoop::take_turns(const std::vector<void*>& ready, void (Worker::*turn)()) {
  // A few connections stay in the cache.
  const std::size_t cold = ready.size() > 16 ? ready.size() : 0;
  for (std::size_t i = 0; i < ready.size(); ++i) {
    if (i + 3 < cold) prefetch(ready[i + 3], sizeof(Worker) / cache_line + 1);
    if (i + 2 < cold) static_cast<Worker*>(ready[i + 2])->prefetch();
    if (i + 1 < cold) static_cast<Worker*>(ready[i + 1])->prefetch_more();
    (static_cast<Worker*>(ready[i])->*turn)();
  }
}

namespace {

class EventScheduler final : public Scheduler {
 public:
  explicit EventScheduler(const SchedulerContext& context)
      : clients_(context.load.clients), is_open_loop_(context.load.rate.has_value()) {
    const bool pooled = context.load.clients > context.load.connections;
    for (std::int64_t i = 0; i < context.load.threads; ++i) {
      if (!pooled || i == 0)
        queues_.emplace_back(context.driver,
                             clients_.size() / (pooled ? 1 : context.load.threads) + 1);
      loops_.emplace_back(context, i, queues_.back());
    }
    // Off the clock where possible: 200,000 clients take milliseconds, which arrivals would wait.
    if (is_open_loop_) admit_clients();
    try {
      for (EventLoop& loop : loops_) {
        threads_.emplace_back([this, &loop, &control = context.control] {
          try {
            loop.prepare();
          } catch (const std::exception& error) {
            control.fail(error.what());
          }
          control.worker_ready();
          launched_.wait();
          loop.run();
          control.worker_done();
        });
      }
    } catch (const std::exception&) {
      context.control.abort();
      launched_.set();
      fail_for_threads(context.load.threads, threads_.size());
    }
  }

  void launch() override {
    if (!is_open_loop_) admit_clients();
    launched_.set();
  }

  void wake() override {
    for (EventLoop& loop : loops_) loop.wake();
  }

  std::string_view waits_by() const override {
    const auto has_ring = [](const EventLoop& loop) { return loop.had_ring(); };
    return all_of(loops_, has_ring) ? "io_uring" : "epoll";
  }

 private:
  void admit_clients() {
    for (std::uint32_t id = 0; id < clients_.size(); ++id) {
      clients_[id].id = id;
      queues_[id % queues_.size()].admit(clients_[id]);
    }
  }

  std::vector<Client> clients_;
  bool is_open_loop_;
  std::deque<ClientQueue> queues_;  ///< one for all loops if they pool, and otherwise one each
  std::deque<EventLoop> loops_;
  WakeSignal launched_;
  std::deque<Thread> threads_;
};

}  // namespace

std::unique_ptr<Scheduler> make_event_scheduler(const SchedulerContext& context) {
  return std::make_unique<EventScheduler>(context);
}

}  // namespace pgconc::engine
