#include "canceller.hpp"

#include <system_error>
#include <thread>

#include "../schedulers/futex.hpp"

namespace pgconc::engine {
namespace {

/// Each request is a connection of its own, so several go at once.
constexpr std::size_t most_senders = 16;

/// Shared with the senders, which an unresponsive server may hold for longer than the run lasts.
struct Batch {
  explicit Batch(std::vector<std::function<void()>> all)
      : requests(std::move(all)), unsent(static_cast<std::int64_t>(requests.size())) {}

  void send() {
    for (std::size_t i = next++; i < requests.size(); i = next++) {
      requests[i]();
      unsent.arrive();
    }
  }

  std::vector<std::function<void()>> requests;
  std::atomic<std::size_t> next{0};
  Latch unsent;
};

}  // namespace

void cancel_statements(const std::vector<pq::WatchedSocket*>& lines, TimePoint deadline) {
  std::vector<std::function<void()>> requests;
  for (const pq::WatchedSocket* line : lines) {
    if (line->wait() != 0) requests.push_back(line->cancel_request());
  }
  if (requests.empty()) return;
  const auto batch = std::make_shared<Batch>(std::move(requests));
  std::vector<std::thread> senders;
  try {
    while (senders.size() < std::min(most_senders, batch->requests.size())) {
      senders.emplace_back([batch] { batch->send(); });
    }
  } catch (const std::system_error&) {
    if (senders.empty()) batch->send();
  }
  const bool all_sent = batch->unsent.open().wait_until(deadline);
  for (std::thread& sender : senders) all_sent ? sender.join() : sender.detach();
}

}  // namespace pgconc::engine
