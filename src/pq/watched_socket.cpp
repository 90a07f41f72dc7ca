#include "pgconc/pq/watched_socket.hpp"

#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "pgconc/base/address.hpp"

namespace pgconc::pq {
namespace {

using namespace std::chrono_literals;

void add_server(std::vector<Server>& servers, const Server& server) {
  const auto is_it = [&](const Server& known) {
    return known.started == server.started && known.is_same_as(server);
  };
  if (none_of(servers, is_it)) servers.push_back(server);
}

}  // namespace

WatchedSocket::Wait::Wait(WatchedSocket& line, const Stop& stop, bool prompt) : line_(line) {
  stop.throw_if_requested();
  line.kind_ = prompt ? Kind::prompt : Kind::answer;
  line.begin_wait();
  const Duration patience = &stop == &final_stop() ? 300ms : 1s;
  // On a thread of its own, since the stop's other callbacks must not wait for this server.
  on_stop_.emplace(stop, [this, patience] {
    try {
      canceller_ = std::thread([this, patience] { line_.interrupt(patience); });
    } catch (const std::system_error&) {
      line_.sever({"interrupted", Clock::now()});
    }
  });
}

WatchedSocket::Wait::~Wait() {
  line_.end_wait();
  line_.kind_ = Kind::bytes;
  on_stop_.reset();
  if (canceller_.joinable()) canceller_.join();
}

void WatchedSocket::open(int socket, const std::string& host, const std::string& port,
                         std::function<void()> cancel) {
  const Address peer = Address::far_end(socket);
  const MutexLock lock(mutex_);
  server_ = {host, peer.is_unix() ? "" : peer.host(), port.empty() ? default_port : port};
  socket_ = socket;
  cancel_ = std::move(cancel);
  backend_ = {};
  silence_.reset();
}

void WatchedSocket::open(pg_conn* connection) {
  const std::shared_ptr<PGcancel> request(PQgetCancel(connection), PQfreeCancel);
  open(PQsocket(connection), or_empty(PQhost(connection)), or_empty(PQport(connection)), [request] {
    char message[256];
    PQcancel(request.get(), message, sizeof message);
  });
}

void WatchedSocket::replace(int socket) {
  const MutexLock lock(mutex_);
  socket_ = socket;
  cancel_ = [] {};
  backend_ = {};
}

void WatchedSocket::identify(const Backend& backend) {
  const MutexLock lock(mutex_);
  backend_ = backend;
  server_.started = backend.server_start;
  server_.seen = backend.seen;
  add_server(servers_, server_);
}

bool WatchedSocket::is_hung_up() const {
  const MutexLock lock(mutex_);
  pollfd watch{socket_, POLLRDHUP, 0};
  return poll(&watch, 1, 0) > 0;
}

Backend WatchedSocket::backend() const {
  const MutexLock lock(mutex_);
  return backend_;
}

Server WatchedSocket::server() const {
  const MutexLock lock(mutex_);
  return server_;
}

std::vector<Server> WatchedSocket::servers() const {
  const MutexLock lock(mutex_);
  return servers_;
}

std::optional<WatchedSocket::Silence> WatchedSocket::silence() const {
  const MutexLock lock(mutex_);
  return silence_;
}

std::function<void()> WatchedSocket::cancel_request() const {
  const MutexLock lock(mutex_);
  return cancel_;
}

void WatchedSocket::cancel(TimePoint deadline) const {
  // If it fails, the statement runs to its end, or fails with the connection.
  abandonable(cancel_request(), [deadline] { return Clock::now() < deadline; });
}

void WatchedSocket::sever(Silence silence) {
  const MutexLock lock(mutex_);
  if (wait() == 0 || silence_) return;
  silence_ = std::move(silence);
  shutdown(socket_, SHUT_RDWR);
}

void WatchedSocket::interrupt(Duration patience) {
  const TimePoint start = Clock::now();
  // A request that overtakes its statement is ignored by the server, so it is sent again.
  for (TimePoint next = start; wait() != 0; std::this_thread::sleep_for(1ms)) {
    if (Clock::now() >= start + patience) {
      return sever({"the server did not act on a cancel request", start});
    }
    if (Clock::now() < next) continue;
    cancel(start + patience);
    next = Clock::now() + 50ms;
  }
}

void cancel_statements(const std::vector<WatchedSocket*>& lines, TimePoint deadline) {
  // Each request is a connection of its own, so several go at once.
  static constexpr std::size_t most_senders = 16;
  std::vector<std::function<void()>> requests;
  for (const WatchedSocket* line : lines) {
    if (line->wait() != 0) requests.push_back(line->cancel_request());
  }
  const auto send_all = [requests] {
    std::atomic<std::size_t> next{0};
    const auto send = [&] {
      for (std::size_t i = next++; i < requests.size(); i = next++) requests[i]();
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min(most_senders, requests.size()))
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, send));
    send();
  };
  if (!requests.empty()) abandonable(send_all, [deadline] { return Clock::now() < deadline; });
}

std::vector<Server> servers_of(const std::vector<WatchedSocket*>& lines) {
  std::vector<Server> all;
  for (const WatchedSocket* line : lines) {
    for (const Server& server : line->servers()) add_server(all, server);
  }
  return all;
}

}  // namespace pgconc::pq
