#include "pgconc/db/route.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <pwd.h>
#include <unistd.h>

namespace pgconc::db {
namespace {

constexpr std::string_view socket_prefix = "/.s.PGSQL.";

/// The password file is searched by host and port, which a relay changes.
std::string password_for(const Target& target) {
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(
      PQconnectdb(target.conninfo().c_str()), PQfinish);
  if (PQstatus(connection.get()) != CONNECTION_OK) {
    throw ConnectionError(fmt::format("cannot connect to {}: {}", target.name(),
                                      one_line(PQerrorMessage(connection.get()))));
  }
  return PQpass(connection.get());
}

}  // namespace

Route::Route(Target target, const Session& session)
    : address_(Address::far_end(session.socket())), target_(std::move(target)) {
  const std::string port = address_.is_unix() ? session.port() : address_.port();
  // A Unix socket reports the path that the server bound, which may be inside a container.
  if (address_.is_unix()) {
    address_ = Address::of_unix_socket(
        fmt::format("{}{}{}", session.host(), socket_prefix, to_integer(port).value_or(5432)));
  }
  target_.set("host", session.host());
  target_.set("hostaddr", address_.is_unix() ? "" : address_.host());
  target_.set("port", port);
  target_.set("password", password_for(target_));
}

Target Route::through(const Address& relay, Target target) const {
  for (const auto& [keyword, value] : target_.keywords()) {
    if (contains(Strings{"host", "hostaddr", "port", "password"}, keyword))
      target.set(keyword, value);
  }
  const std::string host = relay.host();
  if (!relay.is_unix()) {
    target.set("hostaddr", host);
    target.set("port", relay.port());
    return target;
  }
  const std::size_t name = host.rfind(socket_prefix);
  target.set("host", host.substr(0, name));
  target.set("port", host.substr(name + socket_prefix.size()));
  // Any demand on the server's user was met by the session. The peer is now this process.
  if (const passwd* user = getpwuid(geteuid())) target.set("requirepeer", user->pw_name);
  return target;
}

}  // namespace pgconc::db
