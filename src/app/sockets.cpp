#include "pgconc/app/sockets.hpp"

#include <poll.h>

#include <future>

namespace pgconc::app {

std::string_view receive(int socket, std::string& buffer) {
  buffer.resize(65'536);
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

int Passage::connect(const Address& server) {
  Descriptor opened = open_socket(server);
  const int number = opened.get();
  {
    const MutexLock lock(mutex_);
    if (is_cut_) return -1;
    server_ = std::move(opened);
  }
  return connect_to(number, server) ? number : -1;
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
      listener_(listen_at(Address::loopback())),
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
