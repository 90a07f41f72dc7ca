#include "pgconc/pq/input.hpp"

#include <libpq-fe.h>
#include <openssl/ssl.h>

namespace pgconc::pq {

bool consume_input(pg_conn* connection) {
  // A record holds up to 16 kB, and all but recent releases of libpq may read only 8. PostgreSQL
  // itself sends no more than that at a time, but proxies and other servers do.
  while (PQconsumeInput(connection) == 1) {
    const auto* const tls = static_cast<const SSL*>(PQsslStruct(connection, "OpenSSL"));
    if (tls == nullptr || SSL_pending(tls) == 0) return true;
  }
  return false;
}

}  // namespace pgconc::pq
