#include "event_loop.hpp"

#include "prefetch.hpp"
#include "thread.hpp"

namespace pgconc::engine {

EventLoop::Worker::Worker(EventLoop& loop, Lane& lane)
    : loop_(loop),
      lane_(lane),
      connection_(lane.connection),
      executor_(lane.executor.get()),
      native_(connection_->native()),
      socket_(lane.connection->socket()),
      fiber_([this] { work(); }) {
  lane.connection->attach({this, lane.tally, &loop.stage_.control});
  watch(EPOLLIN);
}

void EventLoop::Worker::await_socket(bool also_writable) {
  watch(also_writable ? EPOLLIN | EPOLLOUT : EPOLLIN);
  awaits_socket_ = has_waited_ = true;
  fiber_.suspend();
  awaits_socket_ = false;
}

void EventLoop::Worker::sleep_until(TimePoint time) {
  loop_.sleeping_.push(time, this);
  fiber_.suspend();
}

void EventLoop::Worker::replace_socket(int socket) {
  socket_ = socket;
  native_ = connection_->native();
  watched_ = 0;  // closing removed it, and its number may already be another's
}

void EventLoop::Worker::assign(Client* client) {
  client_ = client;
  fiber_.resume();
}

void EventLoop::Worker::prefetch() const {
  fiber_.prefetch();
  engine::prefetch(connection_, sizeof(Connection) / cache_line);
  engine::prefetch(native_, 16);
  engine::prefetch(executor_, 4);
  engine::prefetch(&lane_, 1);
  engine::prefetch(client_, 1);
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
      wants_more = loop_.stage_.driver.serve(*client_, lane_, now);
    } while (wants_more && may_continue(now));
    if (wants_more) {
      loop_.waiting_.push(client_->ready, client_);
    } else {
      --loop_.unfinished_;
    }
    if (loop_.pooled_) loop_.idle_.push_back(this);
    fiber_.suspend();
  }
}

/// A client goes straight on unless it would jump the queue, or never let the others run.
bool EventLoop::Worker::may_continue(TimePoint now) const {
  return has_waited_ && client_->ready <= now &&
         (!loop_.pooled_ || client_->ready < loop_.waiting_.next_time());
}

void EventLoop::Worker::watch(std::uint32_t events) {
  if (events == watched_) return;
  loop_.poller_.watch(socket_, watched_, events, this);
  watched_ = events;
}

EventLoop::EventLoop(const Stage& stage, std::size_t index)
    : stage_(stage),
      pooled_(stage.load.clients > stage.load.connections),
      poller_(stage.lanes.size() / stage.load.threads + 1) {
  const auto loops = static_cast<std::size_t>(stage.load.threads);
  Tally* const tally = stage.new_tally();
  for (std::size_t lane = index; lane < stage.lanes.size(); lane += loops) {
    stage.lanes[lane].tally = tally;
    idle_.push_back(&workers_.emplace_back(*this, stage.lanes[lane]));
  }
  // Clients follow lanes, so that each loop has the same number of clients to a lane.
  clients_.reserve(stage.load.clients * workers_.size() / stage.lanes.size() + workers_.size());
  for (std::uint32_t id = 0; id < stage.load.clients; ++id) {
    if (id % stage.lanes.size() % loops == index) clients_.emplace_back().id = id;
  }
  waiting_.reserve(clients_.size());
  sleeping_.reserve(workers_.size());
}

void EventLoop::run() {
  for (Client& client : clients_) {
    if (!stage_.driver.admit(client)) continue;
    waiting_.push(client.ready, &client);
    ++unfinished_;
  }
  for (;;) {
    if (!waiting_.empty() || !sleeping_.empty()) {
      dispatch(stage_.control.aborted() ? TimePoint::max() : Clock::now());
    }
    if (unfinished_ == 0) break;
    wait();
  }
  for (Worker& worker : workers_) worker.assign(nullptr);
}

void EventLoop::dispatch(TimePoint now) {
  while (!sleeping_.empty() && sleeping_.next_time() <= now) sleeping_.pop()->on_time();
  while (!waiting_.empty() && waiting_.next_time() <= now && has_free_worker()) {
    Client* const client = waiting_.pop();
    Worker* const worker = pooled_ ? idle_.back() : &workers_[client - clients_.data()];
    if (pooled_) idle_.pop_back();
    worker->assign(client);
  }
}

void EventLoop::wait() {
  const TimePoint next =
      std::min(sleeping_.next_time(), has_free_worker() ? waiting_.next_time() : TimePoint::max());
  const bool is_due =
      next != TimePoint::max() && (stage_.control.aborted() || next <= Clock::now());
  const std::vector<void*>& ready = is_due ? poller_.poll() : poller_.wait_until(next);
  // A few connections stay in the cache.
  const std::size_t cold = ready.size() > 16 ? ready.size() : 0;
  for (std::size_t i = 0; i < ready.size(); ++i) {
    if (i + 2 < cold) prefetch(ready[i + 2], sizeof(Worker) / cache_line + 1);
    if (i + 1 < cold) static_cast<Worker*>(ready[i + 1])->prefetch();
    static_cast<Worker*>(ready[i])->on_socket_ready();
    // A freed connection goes to the next client at once, not after every other reply is read.
    if (pooled_ && !idle_.empty() && !waiting_.empty()) dispatch(Clock::now());
  }
}

namespace {

class EventScheduler final : public Scheduler {
 public:
  explicit EventScheduler(const Stage& stage) {
    for (std::int64_t i = 0; i < stage.load.threads; ++i) loops_.emplace_back(stage, i);
    try {
      for (EventLoop& loop : loops_) {
        threads_.emplace_back([this, &loop, &control = stage.control] {
          control.worker_ready();
          launched_.wait();
          loop.run();
          control.worker_done();
        });
      }
    } catch (const std::exception&) {
      stage.control.abort();
      launched_.set();
      fail_for_threads(stage.load.threads, threads_.size());
    }
  }

  void launch() override { launched_.set(); }

  void wake() override {
    for (EventLoop& loop : loops_) loop.wake();
  }

 private:
  std::deque<EventLoop> loops_;
  Event launched_;
  std::deque<Thread> threads_;
};

}  // namespace

std::unique_ptr<Scheduler> make_event_scheduler(const Stage& stage) {
  return std::make_unique<EventScheduler>(stage);
}

}  // namespace pgconc::engine
