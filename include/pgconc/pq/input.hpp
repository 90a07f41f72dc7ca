#pragma once

struct pg_conn;

namespace pgconc::pq {

/// Use it in place of `PQconsumeInput` wherever the socket is polled. libpq may read only a part of
/// a TLS record, and no poll would tell of the rest. False if the connection broke.
bool consume_input(pg_conn* connection);

}  // namespace pgconc::pq
