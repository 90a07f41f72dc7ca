#include "pgconc/lab/relay.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <queue>
#include <system_error>
#include <thread>
#include <unordered_map>

#include "delayed_stream.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/poller.hpp"
#include "sockets.hpp"

namespace pgconc::lab {
namespace {

using namespace std::chrono_literals;

/// More would keep data that is due waiting behind the reads.
constexpr std::size_t sockets_in_a_turn = 16;

struct End {
  Descriptor socket;
  std::int64_t link = 0;
  End* other = nullptr;
  DelayedStream outgoing;  ///< what came from this socket
  std::uint32_t watched = 0;
};

struct RelayLink {
  End ends[2];
};

/// One read, waiting for its time. It may outlive its link.
struct DelayedRead {
  TimePoint due;
  std::int64_t link;
  End* from;
  std::size_t bytes;

  bool operator<(const DelayedRead& other) const { return due > other.due; }
};

/// From Linux 6.12 a thread that asks for short turns gets the CPU sooner when it wakes, and no
/// more of it. That needs no privilege, and older kernels ignore it.
void ask_for_short_turns() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = Duration(100us).count();
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

struct Relay::State {
  explicit State(const Address& to)
      : server(to), listener(listen_like(to)), address(Address::near_end(listener.get())) {
    poller.watch(listener.get(), 0, EPOLLIN, &listener);
  }

  void run() {
    ask_for_short_turns();
    try {
      while (!stopping) turn();
    } catch (const std::exception& error) {
      failure = error.what();
      failed = true;
    }
    listener = Descriptor();
    links.clear();
    open = 0;
    // The thread's CPU clock must stay readable.
    while (!stopping) poller.wait_until(TimePoint::max());
  }

  void turn() {
    for (void* owner : poller.wait_until(waiting.empty() ? TimePoint::max() : waiting.top().due)) {
      owner == &listener ? admit() : serve(*static_cast<End*>(owner));
    }
    for (TimePoint now; !waiting.empty() && waiting.top().due <= (now = Clock::now());) {
      deliver(waiting.top(), now);
      waiting.pop();
    }
    // Not before now, since the poller's list may point into them.
    for (const std::int64_t link : finished) open -= static_cast<std::int64_t>(links.erase(link));
    finished.clear();
  }

  void admit() {
    Descriptor client = accept_from_this_process(listener.get());
    Descriptor upstream = client ? start_connecting(server) : Descriptor();
    if (!upstream) return;
    const std::int64_t number = admitted++;
    End* const ends = links[number].ends;
    ends[0] = {std::move(client), number, &ends[1]};
    ends[1] = {std::move(upstream), number, &ends[0]};
    ++open;
    settle(ends[0]);
  }

  void serve(End& end) {
    end.other->outgoing.write(end.socket.get());
    const TimePoint arrival = Clock::now();
    if (const std::optional<std::size_t> bytes = end.outgoing.read(end.socket.get())) {
      const Duration delay = end.link < first_undelayed ? one_way.load() : Duration::zero();
      waiting.push({arrival + delay, end.link, &end, *bytes});
    }
    settle(end);
  }

  void deliver(const DelayedRead& delivery, TimePoint now) {
    if (links.count(delivery.link) == 0) return;
    End& from = *delivery.from;
    from.outgoing.release(delivery.bytes);
    from.outgoing.write(from.other->socket.get());
    settle(from);
    lateness_ns += Duration(now - delivery.due).count();
    ++deliveries;
  }

  /// Watches both ends of a link for what they can do next.
  void settle(End& either) {
    for (End* end : {&either, either.other}) {
      const std::uint32_t wanted = (end->outgoing.wants_to_read() ? +EPOLLIN : 0U) |
                                   (end->other->outgoing.wants_to_write() ? +EPOLLOUT : 0U);
      if (wanted != end->watched) poller.watch(end->socket.get(), end->watched, wanted, end);
      end->watched = wanted;
    }
    if (either.outgoing.is_finished() && either.other->outgoing.is_finished()) {
      finished.push_back(either.link);
    }
  }

  const Address server;
  Descriptor listener;
  const Address address;
  Poller poller{sockets_in_a_turn};
  std::unordered_map<std::int64_t, RelayLink> links;
  std::priority_queue<DelayedRead> waiting;
  std::vector<std::int64_t> finished;

  // Shared with the owner's thread.
  std::atomic<Duration> one_way{};
  std::atomic<std::int64_t> first_undelayed{0};
  std::atomic<std::int64_t> admitted{0};
  std::atomic<std::int64_t> open{0};
  std::atomic<std::int64_t> lateness_ns{0};
  std::atomic<std::int64_t> deliveries{0};
  std::atomic<bool> stopping{false};
  std::atomic<bool> failed{false};
  std::string failure;  ///< written before `failed`
  std::thread thread;
};

Relay::Relay(const Address& server) : state_(std::make_unique<State>(server)) {
  try {
    state_->thread = std::thread(&State::run, state_.get());
  } catch (const std::system_error& error) {
    throw RunError(std::string("cannot start the relay's thread: ") + error.what());
  }
}

Relay::~Relay() {
  state_->stopping = true;
  state_->poller.wake();
  state_->thread.join();
}

const Address& Relay::address() const {
  return state_->address;
}

void Relay::delay_open_connections(Duration round_trip) {
  state_->one_way = round_trip / 2;
  state_->first_undelayed = state_->admitted.load();
  state_->lateness_ns = 0;
  state_->deliveries = 0;
}

std::int64_t Relay::open_connections() const {
  return state_->open;
}

void Relay::await_idle(Duration patience) const {
  const TimePoint deadline = Clock::now() + patience;
  while (open_connections() > 0 && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

Duration Relay::lag() const {
  return Duration(2 * state_->lateness_ns / std::max<std::int64_t>(state_->deliveries, 1));
}

Duration Relay::cpu_time() const {
  clockid_t clock{};
  pthread_getcpuclockid(state_->thread.native_handle(), &clock);
  return read_clock(clock);
}

void Relay::throw_if_failed() const {
  if (state_->failed) throw RunError(state_->failure);
}

}  // namespace pgconc::lab
