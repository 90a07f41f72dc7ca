#include "proxy_link.hpp"

#include <fmt/format.h>

#include "pgconc/base/ranges.hpp"
#include "pgconc/sql/sqlstate.hpp"
#include "pgconc/wire/frontend.hpp"

namespace pgconc::app {
namespace {

using wire::Scanner;
using wire::Startup;

/// More than this of one statement goes to the server before its turn. It cannot run until its end
/// follows.
constexpr std::size_t most_held_bytes = std::size_t{1} << 20U;

std::size_t interest_in_nothing(char /*type*/) {
  return 0;
}

std::size_t interest_in_errors(char type) {
  return type == 'E' ? 65'536 : 0;
}

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

/// Sends as much as fits. False if the other end has gone.
bool send_some(int socket, std::string& unsent) {
  if (unsent.empty()) return true;
  const ssize_t count = send(socket, unsent.data(), unsent.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count > 0) unsent.erase(0, count);
  return count >= 0 || would_block();
}

}  // namespace

Proxy::Link::Link(Proxy& proxy, Descriptor client)
    : proxy_(proxy),
      client_{*this, std::move(client)},
      requests_(Scanner::Sender::client,
                proxy.tap_ != nullptr ? Conversation::interest_in_client : interest_in_nothing),
      replies_(Scanner::Sender::server,
               proxy.tap_ != nullptr ? Conversation::interest_in_server : interest_in_errors) {}

void Proxy::Link::serve(End& end) {
  if ((end.watched & EPOLLIN) == 0) return settle();
  char buffer[65'536];
  const ssize_t count = recv(end.socket.get(), buffer, sizeof buffer, MSG_DONTWAIT);
  if (count < 0 && would_block()) return settle();
  const std::string_view bytes(buffer, std::max<ssize_t>(count, 0));
  if (&end == &server_) {
    pass_replies(bytes);
  } else if (bytes.empty()) {
    // A client that has no password hangs up when it is asked for one.
    proxy_.wrong_passwords_ += phase_ == Phase::password ? 1 : 0;
    phase_ = Phase::ending;
  } else if (phase_ == Phase::passing) {
    pass_requests(bytes);
  } else {
    unread_ += bytes;
    admit();
  }
  settle();
}

void Proxy::Link::resume() {
  if (!is_held_ || wire_->is_held()) return;
  is_held_ = false;
  server_.unsent += std::exchange(gathered_, {});
  pass_requests(std::exchange(unread_, {}));
  settle();
}

void Proxy::Link::close() {
  // A child that is being started has copies of the sockets, so closing them is not enough.
  for (End* end : {&client_, &server_}) {
    end->unsent.clear();
    watch(*end, false);
    shutdown(end->socket.get(), SHUT_RDWR);
    end->socket = {};
  }
  is_held_ = false;
}

/// Takes the packets that come before the session, as far as they are whole.
void Proxy::Link::admit() {
  while (phase_ == Phase::startup || phase_ == Phase::password) {
    // Only the password has a type before its length.
    const std::size_t start = Startup::length_size + (phase_ == Phase::password ? 1 : 0);
    if (unread_.size() < start) return;
    const std::size_t size =
        Startup::size_of(std::string_view(unread_).substr(start - Startup::length_size))
            .value_or(0);
    if (unread_.size() < start + size) return;
    const std::string packet = unread_.substr(0, start + size);
    unread_.erase(0, packet.size());
    const std::string_view body = std::string_view(packet).substr(start);
    if (phase_ == Phase::password)
      return start_session(packet[0] == 'p' ? wire::first_string(body) : "");
    switch (const Startup startup(body); startup.kind) {
      case Startup::Kind::encryption:
        client_.unsent += 'N';
        break;
      case Startup::Kind::session:
        startup_ = startup.redirected(proxy_.user_, proxy_.database_);
        client_.unsent += wire::password_request;
        phase_ = Phase::password;
        break;
      case Startup::Kind::cancel:
        // The client waits for the end of the stream, which tells it that the server has acted.
        connect(packet);
        phase_ = Phase::ending;
        break;
      case Startup::Kind::malformed:
        refuse(sqlstate::protocol_violation, "this is no start of protocol 3");
    }
  }
}

void Proxy::Link::start_session(std::string_view password) {
  if (password != proxy_.password_) {
    ++proxy_.wrong_passwords_;
    return refuse(sqlstate::invalid_password,
                  "wrong password; take it from DATABASE_URL or PGPASSWORD");
  }
  if (!connect(startup_)) return refuse(sqlstate::connection_failure, "the server does not answer");
  ++proxy_.connections_;
  if (proxy_.tap_ != nullptr) wire_.emplace(*proxy_.tap_, proxy_.instance_, proxy_.poller_);
  phase_ = Phase::passing;
  pass_requests(std::exchange(unread_, {}));
}

bool Proxy::Link::connect(const std::string& first_packet) {
  Descriptor socket = open_socket(proxy_.server_);
  if (!connect_to(socket.get(), proxy_.server_)) return false;
  server_.socket = std::move(socket);
  server_.unsent = first_packet;
  return true;
}

void Proxy::Link::refuse(std::string_view sqlstate, std::string_view cause) {
  client_.unsent += wire::fatal_error(sqlstate, fmt::format("pgconc's proxy: {}", cause));
  phase_ = Phase::ending;
}

/// A statement takes its snapshot at its Parse or Bind, so those are held with its Execute.
void Proxy::Link::pass_requests(std::string_view bytes) {
  const bool steps = wire_ && proxy_.tap_->holds();
  while (!bytes.empty()) {
    const std::string_view before = bytes;
    wire::Message message;
    const Scanner::Found found = requests_.next(bytes, message);
    is_malformed_ = found == Scanner::Found::garbage;
    if (is_malformed_) {
      phase_ = Phase::ending;
      break;
    }
    gathered_ += before.substr(0, before.size() - bytes.size());
    if (found == Scanner::Found::nothing || !wire_) continue;
    is_held_ = wire_->from_client(message);
    if (is_held_) {
      // Without a Flush, the server would keep its answer until the end of a pipeline.
      if (message.type == 'E') gathered_ += wire::flush;
      unread_ = bytes;
      return;
    }
    if (!contains(std::string_view("PBDC"), message.type))
      server_.unsent += std::exchange(gathered_, {});
  }
  if (steps && !is_malformed_ && gathered_.size() < most_held_bytes) return;
  server_.unsent += gathered_;
  gathered_.clear();
}

/// No bytes stand for the end of the stream.
void Proxy::Link::pass_replies(std::string_view bytes) {
  if (bytes.empty()) {
    server_.unsent.clear();
    watch(server_, false);
    server_.socket = {};
    is_held_ = false;
    phase_ = Phase::ending;
    if (is_malformed_)
      refuse(sqlstate::protocol_violation, "a message has an unknown type or a wrong length");
  }
  client_.unsent += bytes;
  for (wire::Message message; replies_.next(bytes, message) == Scanner::Found::message;) {
    if (wire_) wire_->from_server(message);
    if (message.type != 'E') continue;
    wire::ErrorFields fields;
    wire::read_error(message.body, fields);
    proxy_.serialization_failures_ += fields.sqlstate == sqlstate::serialization_failure ? 1 : 0;
    proxy_.deadlocks_ += fields.sqlstate == sqlstate::deadlock_detected ? 1 : 0;
  }
}

void Proxy::Link::settle() {
  if (is_closed()) return;
  if (!send_some(client_.socket.get(), client_.unsent)) return close();
  // The last words of a server that has gone are still to be read.
  if (!send_some(server_.socket.get(), server_.unsent)) server_.unsent.clear();
  const bool is_ending = phase_ == Phase::ending;
  if (is_ending && !server_.socket && client_.unsent.empty()) return close();
  // The server answers what it has got, and then closes.
  if (is_ending && server_.unsent.empty()) shutdown(server_.socket.get(), SHUT_WR);
  const End& receiver = server_.socket ? server_ : client_;
  watch(client_, !is_ending && !is_held_ && receiver.unsent.empty());
  watch(server_, server_.socket && client_.unsent.empty());
}

void Proxy::Link::watch(End& end, bool reads) {
  const std::uint32_t wanted = (reads ? +EPOLLIN : 0U) | (end.unsent.empty() ? 0U : +EPOLLOUT);
  if (wanted != end.watched) proxy_.poller_.watch(end.socket.get(), end.watched, wanted, &end);
  end.watched = wanted;
}

}  // namespace pgconc::app
