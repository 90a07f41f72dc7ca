#include "pgconc/app/proxy.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <future>

#include "pgconc/base/ranges.hpp"
#include "pgconc/sql/sqlstate.hpp"
#include "pgconc/wire/frontend.hpp"

namespace pgconc::app {
namespace {

using wire::Scanner;

/// More than this of one statement goes to the server before its turn. It cannot run until its end
/// follows.
constexpr std::size_t most_held_bytes = std::size_t{1} << 20U;
constexpr std::size_t longest_error = 65'536;

std::string random_password() {
  std::uint64_t numbers[2] = {};
  if (getrandom(numbers, sizeof numbers, 0) < 0) throw_system_error("cannot make a password");
  return fmt::format("{:016x}{:016x}", numbers[0], numbers[1]);
}

/// Shorter if the stream ends first.
std::string receive_exactly(int socket, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(recv(socket, bytes.data(), count, MSG_WAITALL), 0));
  return bytes;
}

/// A packet that starts with its length, with that. Empty if it is malformed.
std::string receive_packet(int socket) {
  const std::string length = receive_exactly(socket, wire::Startup::length_size);
  const std::optional<std::size_t> size = wire::Startup::size_of(length);
  return size ? length + receive_exactly(socket, *size) : "";
}

std::string_view body_of(std::string_view packet) {
  return packet.substr(std::min(packet.size(), wire::Startup::length_size));
}

int refuse(int client, std::string_view sqlstate, std::string_view cause) {
  send_all(client, wire::fatal_error(sqlstate, fmt::format("pgconc's proxy: {}", cause)));
  return -1;
}

}  // namespace

Proxy::Proxy(db::Session& database, Tap* tap, std::size_t instance)
    : server_(Address::of_unix_socket(database.host() + "/.s.PGSQL." + database.port())),
      user_(database.query("SELECT session_user").text()),
      database_(database.query("SELECT current_database()").text()),
      password_(random_password()),
      tap_(tap),
      instance_(instance),
      acceptor_([this](Passage& passage) { serve(passage); }) {}

Strings Proxy::environment() const {
  const std::string port = acceptor_.address().port();
  return {fmt::format("DATABASE_URL=postgresql://{}:{}@127.0.0.1:{}/{}", user_, password_, port,
                      database_),
          "PGHOST=127.0.0.1",
          "PGPORT=" + port,
          "PGUSER=" + user_,
          "PGPASSWORD=" + password_,
          "PGDATABASE=" + database_,
          "PGSSLMODE=disable"};
}

/// The socket to the server, which has got the client's first packet. Negative if there is no more
/// to do.
int Proxy::admit(Passage& passage) {
  using Kind = wire::Startup::Kind;
  const int client = passage.client();
  std::string packet = receive_packet(client);
  while (wire::Startup(body_of(packet)).kind == Kind::encryption && send_all(client, "N"))
    packet = receive_packet(client);
  const wire::Startup startup(body_of(packet));
  if (startup.kind == Kind::cancel) {
    // The client waits for the end of the stream, which tells it that the server has acted.
    const int server = passage.connect(server_);
    if (send_all(server, packet)) receive_exactly(server, 1);
    return -1;
  }
  if (startup.kind != Kind::session)
    return refuse(client, sqlstate::protocol_violation, "this is no start of protocol 3");
  send_all(client, wire::password_request);
  // psql hangs up here, to ask its user.
  const std::string type = receive_exactly(client, 1);
  if (type != "p" || wire::first_string(body_of(receive_packet(client))) != password_) {
    ++wrong_passwords_;
    return refuse(client, sqlstate::invalid_password,
                  "wrong password; take it from DATABASE_URL or PGPASSWORD");
  }
  const int server = passage.connect(server_);
  if (!send_all(server, startup.redirected(user_, database_)))
    return refuse(client, sqlstate::connection_failure, "the server does not answer");
  ++connections_;
  return server;
}

void Proxy::serve(Passage& passage) {
  const int client = passage.client();
  const int server = admit(passage);
  if (server < 0) return;
  std::optional<Tap::Wire> tapped;
  Tap::Wire* const wire = tap_ != nullptr ? &tapped.emplace(*tap_, instance_) : nullptr;
  std::future<void> replies = std::async(std::launch::async, [&] {
    pass_replies(server, client, wire);
    shutdown(client, SHUT_RD);
  });
  const bool is_well_formed = pass_requests(client, server, wire);
  // The server answers what it has got, and then closes.
  shutdown(server, SHUT_WR);
  replies.wait();
  if (!is_well_formed)
    refuse(client, sqlstate::protocol_violation, "a message has an unknown type or a wrong length");
}

void Proxy::pass_replies(int server, int client, Tap::Wire* wire) {
  const auto only_errors = [](char type) { return type == 'E' ? longest_error : 0; };
  Scanner scanner(Scanner::Sender::server,
                  wire != nullptr ? Conversation::interest_in_server : +only_errors);
  std::string buffer;
  for (std::string_view bytes; !(bytes = receive(server, buffer)).empty();) {
    wire::Message message;
    for (std::string_view rest = bytes; scanner.next(rest, message) == Scanner::Found::message;) {
      if (wire != nullptr) wire->from_server(message);
      if (message.type != 'E') continue;
      wire::ErrorFields fields;
      wire::read_error(message.body, fields);
      serialization_failures_ += fields.sqlstate == sqlstate::serialization_failure ? 1 : 0;
      deadlocks_ += fields.sqlstate == sqlstate::deadlock_detected ? 1 : 0;
    }
    if (!send_all(client, bytes)) break;
  }
  shutdown(server, SHUT_RDWR);
}

/// False for a malformed message. A statement takes its snapshot at its Parse or Bind, so those are
/// held with its Execute.
bool Proxy::pass_requests(int client, int server, Tap::Wire* wire) {
  Scanner scanner(
      Scanner::Sender::client,
      wire != nullptr ? Conversation::interest_in_client : +[](char) { return std::size_t{0}; });
  std::string buffer;
  std::string unsent;
  for (std::string_view rest; !(rest = receive(client, buffer)).empty();) {
    const bool steps = wire != nullptr && tap_->holds();
    while (!rest.empty()) {
      const std::string_view before = rest;
      wire::Message message;
      const Scanner::Found found = scanner.next(rest, message);
      if (found == Scanner::Found::garbage) return false;
      unsent += before.substr(0, before.size() - rest.size());
      if (found == Scanner::Found::nothing || wire == nullptr) continue;
      // Without a Flush, the server would keep its answer until the end of a pipeline.
      if (wire->from_client(message) && message.type == 'E') unsent += wire::flush;
      if (!contains(std::string_view("PBDC"), message.type))
        send_all(server, std::exchange(unsent, {}));
    }
    if (steps && unsent.size() < most_held_bytes) continue;
    send_all(server, unsent);
    unsent.clear();
  }
  return true;
}

}  // namespace pgconc::app
