// This uses libpq itself, since libpqxx's streams cannot ask for FREEZE.

#include "pgconc/db/bulk_load.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "pgconc/db/plain_connection.hpp"

namespace pgconc::db {

void bulk_load(const Target& target, const std::string& table, const std::string& columns,
               const RowSource& source, const Stop& stop, Filling filling, std::string emptying) {
  PlainConnection connection(target, stop);
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw RunError(fmt::format("cannot load {}: {}", table, connection.failure()));
  };
  const auto expect = [&](PGresult* result, ExecStatusType status) {
    const bool matches = PQresultStatus(result) == status;
    PQclear(result);
    require(matches);
  };
  const auto execute = [&](const std::string& sql) {
    return connection.use([&](PGconn* native) { return PQexec(native, sql.c_str()); });
  };
  const std::string copy =
      fmt::format("COPY {} {} FROM STDIN", table, columns.empty() ? "" : "(" + columns + ")");
  // FREEZE needs the table to have been emptied in the same transaction.
  if (filling == Filling::whole && emptying.empty()) emptying = fmt::format("TRUNCATE {};", table);
  const std::string begin = "BEGIN; SET LOCAL statement_timeout = 0; " + emptying;
  PGresult* started = execute(begin + copy + (filling == Filling::whole ? " (FREEZE)" : ""));
  // A server that only speaks the protocol may not know FREEZE.
  if (filling == Filling::whole && PQresultStatus(started) == PGRES_FATAL_ERROR &&
      PQresultErrorField(started, PG_DIAG_SQLSTATE) != nullptr) {
    PQclear(started);
    PQclear(execute("ROLLBACK"));
    started = execute(begin + copy);
  }
  expect(started, PGRES_COPY_IN);
  for (std::string rows; source(rows); rows.clear()) {
    require(connection.use([&](PGconn* native) {
      return PQputCopyData(native, rows.data(), static_cast<int>(rows.size())) == 1;
    }));
  }
  require(connection.use([](PGconn* native) { return PQputCopyEnd(native, nullptr) == 1; }));
  expect(connection.use(PQgetResult), PGRES_COMMAND_OK);
  expect(execute("COMMIT"), PGRES_COMMAND_OK);
}

}  // namespace pgconc::db
