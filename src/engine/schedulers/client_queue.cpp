#include "client_queue.hpp"

namespace pgconc::engine {
namespace {

/// A loop keeps the alarm unless another has more free lanes by over this many. Passing it on costs
/// a wake-up, and never passing it on would put all the work on one core.
constexpr std::size_t tolerated_imbalance = 2;

}  // namespace

ClientQueue::Seat& ClientQueue::add_seat(std::size_t lanes, std::function<void()> wake) {
  const MutexLock lock(mutex_);
  return seats_.emplace_back(Seat{lanes, std::move(wake)});
}

void ClientQueue::admit(Client& client) {
  if (!driver_.admit(client)) return;
  ++unfinished_;
  const MutexLock lock(mutex_);
  enqueue(client);
}

Client* ClientQueue::take(Seat& seat, TimePoint now) {
  if (seat.free_lanes == 0) return nullptr;
  const MutexLock lock(mutex_);
  give_out_arrivals(now);
  if (!waiting_.has_due(now)) return nullptr;
  --seat.free_lanes;
  return waiting_.pop();
}

void ClientQueue::give_back(Seat& seat, Client& client, bool wants_more) {
  const MutexLock lock(mutex_);
  ++seat.free_lanes;
  wants_more ? enqueue(client) : finish(1);
}

TimePoint ClientQueue::set_alarm(Seat& seat) {
  const MutexLock lock(mutex_);
  seat.alarm = TimePoint::max();
  const TimePoint next = std::min(waiting_.next_time(), std::max(idle_.next_time(), latest_due_));
  Seat* freest = &seat;
  for (Seat& other : seats_) {
    if (other.free_lanes > 0 && other.alarm <= next) return seat.alarm;
    if (other.free_lanes > freest->free_lanes) freest = &other;
  }
  if (seat.free_lanes > 0 && seat.free_lanes + tolerated_imbalance >= freest->free_lanes) {
    seat.alarm = next;
  } else if (freest != &seat) {
    freest->alarm = next;
    freest->wake();
  }
  return seat.alarm;
}

void ClientQueue::enqueue(Client& client) {
  (client.awaits_arrival ? idle_ : waiting_).push(client.ready, &client);
}

void ClientQueue::give_out_arrivals(TimePoint now) {
  while (idle_.has_due(now) && latest_due_ <= now) {
    Client& client = *idle_.pop();
    if (!driver_.take_arrival(client)) {
      finish(1 + idle_.size());
      return idle_.clear();
    }
    latest_due_ = client.due;
    enqueue(client);
  }
}

void ClientQueue::finish(std::size_t clients) {
  if ((unfinished_ -= clients) > 0) return;
  for (const Seat& seat : seats_) seat.wake();
}

}  // namespace pgconc::engine
