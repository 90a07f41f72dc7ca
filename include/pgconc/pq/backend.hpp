#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pgconc/base/text.hpp"

struct pg_conn;

namespace pgconc::pq {

/// The server's process behind a connection. Its number alone would not do, since another process
/// may have that later, or on another server.
struct Backend {
  /// `ask` gives the one row of a query, or nothing if it fails. `announced_pid` is the number
  /// that came on connecting, which a pooler has to make up.
  static Backend of(int announced_pid, const std::function<Strings(const std::string&)>& ask);
  static Backend of(pg_conn* connection);

  int pid = 0;
  bool pooled = false;
  std::int64_t server_start = 0;  ///< this and the next in microseconds, by the server's clock
  std::int64_t seen = 0;

  /// Whether it can be found again, and serves this connection and no other, ever.
  bool is_own() const { return seen != 0 && !pooled; }
};

/// Lists the `pid` of those that cannot be working on an answer: they are gone, or wait for their
/// client. A second column says if that wait is for it to read. All must be `is_own`.
std::string not_working_sql(const std::vector<Backend>& backends);

/// Ends those that outlived their connections, and so frees their locks. A pooler's are left alone.
std::string termination_sql(const std::vector<Backend>& backends);

}  // namespace pgconc::pq
