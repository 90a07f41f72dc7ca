// This uses libpq itself, since libpqxx's streams cannot ask for FREEZE.

#include "pgconc/db/bulk_load.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <memory>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::db {

void bulk_load(const Target& target, const std::string& table, const std::string& columns,
               const RowSource& source, const Stop& stop, Filling filling) {
  const std::unique_ptr<PGconn, decltype(&PQfinish)> owner(PQconnectdb(target.conninfo().c_str()),
                                                           PQfinish);
  PGconn* const connection = owner.get();
  const auto require = [&](bool succeeded) {
    if (succeeded) return;
    throw RunError(fmt::format("cannot load {}: {}", table, one_line(PQerrorMessage(connection))));
  };
  const auto expect = [&](PGresult* result, ExecStatusType status) {
    const bool matches = PQresultStatus(result) == status;
    PQclear(result);
    require(matches);
  };
  require(PQstatus(connection) == CONNECTION_OK);
  const std::string copy =
      fmt::format("COPY {} {} FROM STDIN", table, columns.empty() ? "" : "(" + columns + ")");
  // FREEZE needs the table to have been emptied in the same transaction.
  const std::string start = filling == Filling::whole
                                ? fmt::format("BEGIN; TRUNCATE {}; {} (FREEZE)", table, copy)
                                : "BEGIN; " + copy;
  expect(PQexec(connection, start.c_str()), PGRES_COPY_IN);
  for (std::string rows; source(rows); rows.clear()) {
    stop.throw_if_requested();
    require(PQputCopyData(connection, rows.data(), static_cast<int>(rows.size())) == 1);
  }
  require(PQputCopyEnd(connection, nullptr) == 1);
  expect(PQgetResult(connection), PGRES_COMMAND_OK);
  expect(PQexec(connection, "COMMIT"), PGRES_COMMAND_OK);
}

}  // namespace pgconc::db
