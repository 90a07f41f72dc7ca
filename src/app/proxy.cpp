#include "pgconc/app/proxy.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <list>

#include "proxy_link.hpp"

namespace pgconc::app {
namespace {

std::string random_password() {
  std::uint64_t numbers[2] = {};
  if (getrandom(numbers, sizeof numbers, 0) < 0) throw_system_error("cannot make a password");
  return fmt::format("{:016x}{:016x}", numbers[0], numbers[1]);
}

}  // namespace

Proxy::Proxy(db::Session& database, Tap* tap, std::size_t instance)
    : server_(Address::of_unix_socket(database.host() + "/.s.PGSQL." + database.port())),
      user_(database.query("SELECT session_user").text()),
      database_(database.query("SELECT current_database()").text()),
      password_(random_password()),
      tap_(tap),
      instance_(instance),
      listener_(listen_at(Address::loopback())),
      address_(Address::near_end(listener_.get())) {
  poller_.watch(listener_.get(), 0, EPOLLIN | EPOLLET, &listener_);
  thread_ = std::thread(&Proxy::serve_all, this);
}

Proxy::~Proxy() {
  is_ending_ = true;
  poller_.wake();
  thread_.join();
}

Strings Proxy::environment() const {
  const std::string port = address_.port();
  return {fmt::format("DATABASE_URL=postgresql://{}:{}@127.0.0.1:{}/{}", user_, password_, port,
                      database_),
          "PGHOST=127.0.0.1",
          "PGPORT=" + port,
          "PGUSER=" + user_,
          "PGPASSWORD=" + password_,
          "PGDATABASE=" + database_,
          "PGSSLMODE=disable"};
}

void Proxy::serve_all() {
  using namespace std::chrono_literals;
  std::list<Link> links;
  bool any_closed = false;
  // A failure, such as a lack of memory, closes that connection alone.
  const auto attend = [&](Link& link, const auto& work) {
    try {
      work();
    } catch (const std::exception&) {
      link.close();
    }
    any_closed = any_closed || link.is_closed();
  };
  for (TimePoint next_accept = TimePoint::max(); !is_ending_;) {
    for (void* owner : poller_.wait_until(next_accept)) {
      if (owner == &listener_) {
        next_accept = {};
        continue;
      }
      Link::End& end = *static_cast<Link::End*>(owner);
      attend(end.link, [&] { end.link.serve(end); });
    }
    if (tap_ != nullptr) {
      for (Link& link : links) attend(link, [&] { link.resume(); });
    }
    // Not before now, since the poller's list may point into them.
    if (std::exchange(any_closed, false)) links.remove_if(std::mem_fn(&Link::is_closed));
    if (next_accept == TimePoint::max()) continue;
    while (Descriptor client = accept_from(listener_.get())) {
      Link& link = links.emplace_back(*this, std::move(client));
      attend(link, [&] { link.settle(); });
    }
    // Descriptors may have run out.
    next_accept = errno == EAGAIN ? TimePoint::max() : Clock::now() + 10ms;
  }
}

}  // namespace pgconc::app
