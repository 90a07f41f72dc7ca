#include "pgconc/db/plain_connection.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "pgconc/db/server.hpp"

namespace pgconc::db {

PlainConnection::PlainConnection(const Target& target, const Stop& stop)
    : target_(target),
      stop_(stop),
      connection_(pq::connect(target.keywords(), stop)),
      watchdog_(target.keywords(), {&line_}) {
  if (PQstatus(connection_.get()) == CONNECTION_OK) {
    line_.open(connection_.get());
    const pq::WatchedSocket::Wait wait(line_, stop, true);
    line_.identify(pq::Backend::of(connection_.get()));
  }
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    throw ConnectionError(fmt::format("cannot connect to {}: {}", target.name(), failure()));
  }
}

PlainConnection::~PlainConnection() {
  try {
    if (PQtransactionStatus(connection_.get()) == PQTRANS_ACTIVE) {
      line_.cancel(Clock::now() + std::chrono::milliseconds(500));
    } else if (line_.silence()) {
      Session session(target_, &stop_);
      end_backends(session, {line_.backend()});
    }
  } catch (const std::exception&) {
    // The server ends it once it finds the connection dead.
  }
}

std::string PlainConnection::failure() const {
  stop_.throw_if_requested();
  const std::optional<pq::WatchedSocket::Silence> silence = line_.silence();
  return silence ? silence->cause : one_line(PQerrorMessage(connection_.get()));
}

}  // namespace pgconc::db
