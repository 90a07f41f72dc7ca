#include "pgconc/db/pooler.hpp"

#include <libpq-fe.h>

#include "pgconc/db/plain_connection.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::db {

std::string to_text(pq::Pooling pooling) {
  if (pooling == pq::Pooling::none) return "";
  return pooling == pq::Pooling::session ? "session" : "transaction";
}

pq::Pooling find_pooling(Session& first, Session& second) {
  // In session mode each keeps a backend to itself. Otherwise an idle pool lends both the same
  // one, and a busy or rotating pool soon lends one of them another.
  constexpr int rounds = 20;
  const auto backend = [](Session& session) {
    return session.query("SELECT pg_catalog.pg_backend_pid()").integer();
  };
  const std::int64_t firsts = backend(first);
  const std::int64_t seconds = backend(second);
  bool kept = firsts != seconds;
  for (int round = 0; kept && round < rounds; ++round) {
    // Asked in strict turns, each would always get the same of two backends that rotate.
    for (int turn = 0; turn <= round % 2; ++turn) kept = kept && backend(first) == firsts;
    kept = kept && backend(second) == seconds;
  }
  if (kept) return pq::Pooling::session;
  try {
    const Transaction allowed(second);
  } catch (const RunError&) {
    throw RunError("the pooler allows no transactions; use a pool in transaction or session mode");
  }
  return pq::Pooling::transaction;
}

bool carries_prepared_statements(const Target& target, const Stop& stop) {
  PlainConnection connection(target, stop);
  const auto rows_of = [&](const auto& call) {
    const pq::Result result(connection.use(call));
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
      throw RunError("cannot try the pooler: " + connection.failure());
    return PQntuples(result.get());
  };
  const auto execute = [&](const char* sql) {
    return rows_of([&](PGconn* native) { return PQexec(native, sql); });
  };
  // A pooler that carries them has to rename them, since its clients choose the same names.
  execute("BEGIN");
  rows_of([](PGconn* native) { return PQprepare(native, "pgconc_probe", "SELECT", 0, nullptr); });
  const bool renamed =
      execute("SELECT FROM pg_catalog.pg_prepared_statements WHERE name = 'pgconc_probe'") == 0;
  execute(renamed ? "ROLLBACK" : "DEALLOCATE pgconc_probe; ROLLBACK");
  return renamed;
}

void demand_admin_target(const std::string& what) {
  throw RunError(what +
                 " needs a session of its own, which a pooler in transaction mode does not give. "
                 "Add --admin-dsn with a DSN that leads past the pooler");
}

void check_poolable(const std::vector<FileCommand>& commands) {
  for (const FileCommand& command : commands) {
    for (const sql::Statement& statement : sql::classify(command.sql)) {
      if (statement.command() == "vacuum" || statement.outlasts_transaction)
        demand_admin_target(command.location.with("this"));
    }
  }
}

}  // namespace pgconc::db
