#include "channel.hpp"

#include <algorithm>
#include <thread>

namespace pgconc::bench::ranks {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_nap = 50us;
constexpr Duration idle_nap = 10ms;
/// A long message moves only while both ends poll.
constexpr Duration transfer_nap = 1ms;

void await(const std::function<bool()>& condition, Duration longest_nap,
           const Channel::Watch& watch) {
  const TimePoint start = Clock::now();
  // A poll that finds nothing may be the one that fetches the message, so each is made twice.
  for (bool again = true; !condition(); again = !again) {
    if (again) continue;
    if (watch) watch();
    // A nap adds at most a sixteenth to the wait so far.
    std::this_thread::sleep_for(std::clamp((Clock::now() - start) / 16, shortest_nap, longest_nap));
  }
}

}  // namespace

void Channel::complete(Duration longest_nap, const Watch& watch) {
  await([&] { return transport_->is_done(); }, longest_nap, watch);
}

void Channel::send(int to, std::string bytes, const Watch& watch) {
  buffer_ = std::move(bytes);
  transport_->begin_send(to, buffer_);
  complete(idle_nap, watch);
}

std::string Channel::receive(int from, const Watch& watch) {
  std::optional<std::size_t> length;
  await([&] { return (length = transport_->incoming(from)).has_value(); }, idle_nap, watch);
  buffer_.resize(length.value_or(0));
  transport_->begin_receive(from, buffer_);
  complete(transfer_nap, watch);
  return std::move(buffer_);
}

void Channel::barrier(const Watch& watch) {
  transport_->begin_barrier();
  complete(shortest_nap, watch);
}

}  // namespace pgconc::bench::ranks
