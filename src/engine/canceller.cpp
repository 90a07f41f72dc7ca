#include "canceller.hpp"

#include <libpq-fe.h>
#include <sys/socket.h>

#include <system_error>
#include <thread>

#include "futex.hpp"

namespace pgconc::engine {
namespace {

/// Each request is a connection of its own, so several go at once.
constexpr std::size_t most_senders = 16;

/// Shared with the senders, which an unresponsive server may hold for longer than the run lasts.
struct Batch {
  explicit Batch(std::vector<std::shared_ptr<PGcancel>> all)
      : requests(std::move(all)), unsent(static_cast<std::int64_t>(requests.size())) {}

  void send() {
    char message[256];
    for (std::size_t i = next++; i < requests.size(); i = next++) {
      PQcancel(requests[i].get(), message, sizeof message);
      unsent.arrive();
    }
  }

  std::vector<std::shared_ptr<PGcancel>> requests;
  std::atomic<std::size_t> next{0};
  Latch unsent;
};

}  // namespace

Canceller::Canceller(const std::vector<std::unique_ptr<Connection>>& connections) {
  for (const auto& connection : connections) {
    links_.push_back({connection.get(),
                      connection->socket(),
                      {PQgetCancel(connection->native()), PQfreeCancel}});
  }
}

void Canceller::cancel(TimePoint deadline) {
  std::vector<std::shared_ptr<PGcancel>> requests;
  for (const Link& link : links_) {
    if (link.connection->awaits_answer()) requests.push_back(link.request);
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

void Canceller::sever() {
  for (const Link& link : links_) {
    if (link.connection->awaits_answer()) shutdown(link.socket, SHUT_RDWR);
  }
}

}  // namespace pgconc::engine
