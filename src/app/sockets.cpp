#include "pgconc/app/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <future>

#include "pgconc/base/error.hpp"

namespace pgconc::app {
namespace {

constexpr std::size_t bytes_in_a_read = 65'536;

Descriptor bind_to_loopback() {
  const Address any_port = Address::loopback();
  Descriptor bound(socket(any_port.family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!bound || bind(bound.get(), any_port.native(), any_port.size()) != 0)
    throw_system_error("cannot get a port on 127.0.0.1");
  return bound;
}

/// Unix sockets ignore it.
void send_at_once(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

std::string_view receive(int socket, std::string& buffer) {
  buffer.resize(bytes_in_a_read);
  ssize_t count = 0;
  while ((count = recv(socket, buffer.data(), buffer.size(), 0)) < 0 && errno == EINTR) {
  }
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

Address free_port() {
  return Address::near_end(bind_to_loopback().get());
}

Descriptor listen_on_loopback() {
  Descriptor listener = bind_to_loopback();
  if (listen(listener.get(), SOMAXCONN) != 0) throw_system_error("cannot listen on 127.0.0.1");
  return listener;
}

Descriptor accept_from(int listener) {
  Descriptor accepted(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
  if (accepted) send_at_once(accepted.get());
  return accepted;
}

Descriptor connect_to(const Address& server) {
  Descriptor opened(socket(server.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
  send_at_once(opened.get());
  if (connect(opened.get(), server.native(), server.size()) != 0) return {};
  return opened;
}

int Passage::connect(const Address& server) {
  Descriptor opened(socket(server.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int number = opened.get();
  {
    const MutexLock lock(mutex_);
    if (is_cut_) return -1;
    server_ = std::move(opened);
  }
  send_at_once(number);
  return ::connect(number, server.native(), server.size()) == 0 ? number : -1;
}

void Passage::cut() {
  const MutexLock lock(mutex_);
  is_cut_ = true;
  shutdown(client_.get(), SHUT_RDWR);
  shutdown(server_.get(), SHUT_RDWR);
}

struct Acceptor::Served {
  explicit Served(Descriptor client) : passage(std::move(client)) {}

  Passage passage;
  std::future<void> done;
};

Acceptor::Acceptor(std::function<void(Passage&)> serve)
    : serve_(std::move(serve)),
      listener_(listen_on_loopback()),
      address_(Address::near_end(listener_.get())),
      thread_(&Acceptor::accept_all, this) {}

Acceptor::~Acceptor() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void Acceptor::accept_all() {
  using namespace std::chrono_literals;
  for (pollfd watched{listener_.get(), POLLIN, 0};;) {
    poll(&watched, 1, -1);
    Descriptor client = accept_from(listener_.get());
    if (!client && errno == EINVAL) break;
    served_.remove_if([](const Served& each) {
      return !each.done.valid() || each.done.wait_for(0s) == std::future_status::ready;
    });
    if (!client) {
      // Descriptors may have run out.
      std::this_thread::sleep_for(10ms);
      continue;
    }
    Served& served = served_.emplace_back(std::move(client));
    try {
      served.done = std::async(std::launch::async, [this, &passage = served.passage] {
        const std::unique_ptr<Passage, void (*)(Passage*)> cutter(&passage,
                                                                  [](Passage* own) { own->cut(); });
        serve_(passage);
      });
    } catch (const std::system_error&) {
      served.passage.cut();
    }
  }
  for (Served& each : served_) each.passage.cut();
  served_.clear();
}

}  // namespace pgconc::app
