#include "pgconc/pq/backend.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "pgconc/pq/connect.hpp"
#include "pgconc/pq/result.hpp"

namespace pgconc::pq {
namespace {

std::string microseconds(std::string_view time) {
  return fmt::format("(extract(epoch FROM {}) * 1000000)::bigint", time);
}

const std::string& server_start_sql() {
  static const std::string sql = microseconds("pg_catalog.pg_postmaster_start_time()");
  return sql;
}

/// Each of `backends` as b, with its activity as a if it is still there.
std::string with_activity(const std::vector<Backend>& backends) {
  Strings rows = {"(0, 0, 0)"};
  for (const Backend& backend : backends) {
    if (backend.is_own())
      rows.push_back(fmt::format("({}, {}, {})", backend.pid, backend.server_start, backend.seen));
  }
  return fmt::format(
      "(VALUES {}) AS b (pid, server_start, seen) LEFT JOIN pg_catalog.pg_stat_activity a "
      "ON a.pid = b.pid AND b.server_start = {} AND coalesce({} <= b.seen, true)",
      join(rows, ", "), server_start_sql(), microseconds("a.backend_start"));
}

}  // namespace

Backend Backend::of(int announced_pid, const std::function<Strings(const std::string&)>& ask) {
  const std::string pid = "SELECT pg_catalog.pg_backend_pid()";
  Strings row = ask(fmt::format("{}, {}, {}", pid, server_start_sql(),
                                microseconds("pg_catalog.clock_timestamp()")));
  // A server that only speaks the protocol may lack the others.
  if (row.empty()) row = ask(pid);
  row.resize(3);
  const auto number = static_cast<int>(to_integer(row[0]).value_or(announced_pid));
  return {number, number != announced_pid, to_integer(row[1]).value_or(0),
          to_integer(row[2]).value_or(0)};
}

Backend Backend::of(pg_conn* connection) {
  return of(PQbackendPID(connection), [&](const std::string& sql) {
    if (PQstatus(connection) != CONNECTION_OK) return Strings();
    return first_row(Result(PQexec(connection, sql.c_str())).get());
  });
}

std::string not_working_sql(const std::vector<Backend>& backends) {
  // Another server, older than the connection, may be another of the target's hosts.
  return fmt::format(
      "SELECT b.pid, a.wait_event = 'ClientWrite' FROM {0} "
      "WHERE b.pid <> 0 AND (b.seen < {1} OR b.server_start = {1} AND "
      "(a.pid IS NULL OR a.wait_event IN ('ClientRead', 'ClientWrite') OR a.state LIKE 'idle%'))",
      with_activity(backends), server_start_sql());
}

std::string termination_sql(const std::vector<Backend>& backends) {
  return fmt::format(
      "SELECT pg_catalog.pg_terminate_backend(a.pid) FROM {} WHERE a.backend_start IS NOT NULL",
      with_activity(backends));
}

}  // namespace pgconc::pq
