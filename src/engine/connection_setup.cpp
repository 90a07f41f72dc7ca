// What a connection does off the clock. Blocking and throwing are fine here.

#include <fmt/core.h>
#include <libpq-fe.h>

#include "local_settings.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {
namespace {

std::string_view field(const PGresult* result, int code) {
  return link::or_empty(PQresultErrorField(result, code));
}

std::string failure_message(const PGconn* connection, const PGresult* result) {
  const std::string_view primary = field(result, PG_DIAG_MESSAGE_PRIMARY);
  if (primary.empty()) return one_line(PQerrorMessage(connection));
  return fmt::format("{} (SQLSTATE {})", primary, field(result, PG_DIAG_SQLSTATE));
}

/// A variable may stand where SQL allows no parameter, or leave a type open. pgbench hides that
/// by defaulting to the simple protocol.
bool simple_protocol_may_help(const Statement& statement, std::string_view sqlstate) {
  constexpr std::string_view causes[] = {"42601", "42725", "42P18", "42P02", "42883", "42804"};
  return contains(causes, sqlstate) && statement.sql.find_first_of("$;") != std::string::npos;
}

}  // namespace

void Connection::Closer::operator()(pg_result* result) const {
  PQclear(result);
}

Connection::Connection(const Endpoint& endpoint, const std::vector<Statement>& statements,
                       plan::Protocol protocol)
    : endpoint_(endpoint), statements_(statements), protocol_(protocol) {
  for (std::size_t i = 0; i < statements.size(); ++i) maybe_large_.insert(i);
}

/// Makes a blocking call that gives a result. Throws if the connection broke.
template <typename Call>
Connection::Result Connection::block(const Stop& stop, bool prompt, const Call& call) {
  const link::Line::Wait wait(line_, stop, prompt);
  Result result(call());
  stop.throw_if_requested();
  if (PQstatus(native()) == CONNECTION_OK) return result;
  const std::optional<link::Line::Silence> silence = line_.silence();
  if (silence && prompt && endpoint_.pooling != link::Pooling::none) {
    throw RunError(fmt::format(
        "the pooler has no server connection to spare ({}). Raise its pool_size, or ask for fewer "
        "--connections; pgconc's own take up to two more unless --admin-dsn leads past it",
        silence->cause));
  }
  throw RunError(silence ? silence->cause : failure_message(native(), result.get()));
}

void Connection::open(const Stop& stop, const std::vector<link::Backend>& lost) {
  connection_ = link::connect(endpoint_.keywords, stop);
  try {
    if (PQstatus(native()) != CONNECTION_OK) throw RunError(one_line(PQerrorMessage(native())));
    line_.open(native());
    identify(stop);
    if (!lost.empty())
      block(stop, false, [&] { return PQexec(native(), link::termination_sql(lost).c_str()); });
    configure(stop);
    if (protocol_ == plan::Protocol::prepared) prepare(stop);
    if (in_transaction()) block(stop, false, [&] { return PQexec(native(), "ROLLBACK"); });
  } catch (const std::exception&) {
    connection_.reset();
    throw;
  }
  PQsetnonblocking(native(), 1);
}

void Connection::tidy_up() {
  // PgBouncer does this by default, but it may have been told not to.
  if (endpoint_.pooling != link::Pooling::session || !is_open() || in_transaction()) return;
  try {
    block(link::final_stop(), true, [&] { return PQexec(native(), "DISCARD ALL"); });
  } catch (const std::exception&) {
    connection_.reset();
  }
}

int Connection::socket() const {
  return PQsocket(native());
}

void Connection::identify(const Stop& stop) {
  link::Backend found;
  block(stop, true, [&]() -> PGresult* {
    found = link::Backend::of(native());
    return nullptr;
  });
  if (found.pooled && endpoint_.pooling == link::Pooling::none) {
    throw RunError("a connection unexpectedly leads to a pooler, where its settings may not hold");
  }
  line_.identify(found);
  backend_ = found;
}

/// Behind a pooler in transaction mode it only tries the settings, in a transaction left open.
void Connection::configure(const Stop& stop) {
  std::string sql;
  if (endpoint_.pooling == link::Pooling::transaction) {
    for (const Statement& statement : statements_) check_poolable(statement);
    local_settings_ = local_settings(native(), endpoint_.settings);
    sql = "BEGIN; " + join(local_settings_, "; ");
  } else {
    sql = session_settings(native(), endpoint_.settings);
  }
  const Result result = block(stop, false, [&] { return PQexec(native(), sql.c_str()); });
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    throw RunError("cannot apply the cell's settings: " + failure_message(native(), result.get()));
  }
}

void Connection::prepare(const Stop& stop) {
  // A pooler keeps statements by their text, and with them the plans that other settings gave.
  const std::string mark =
      local_settings_.empty()
          ? ""
          : fmt::format("\n-- {:x}", std::hash<std::string>()(join(local_settings_, ";")));
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    const Statement& statement = statements_[i];
    if (!statement.preparable) continue;
    const Result result = block(stop, false, [&] {
      return PQprepare(native(), std::to_string(i).c_str(), (statement.sql + mark).c_str(), 0,
                       nullptr);
    });
    if (PQresultStatus(result.get()) == PGRES_COMMAND_OK) continue;
    throw RunError(
        fmt::format("{}: {}{}", statement.where, failure_message(native(), result.get()),
                    simple_protocol_may_help(statement, field(result.get(), PG_DIAG_SQLSTATE))
                        ? ". If pgbench runs this script, try its default, --protocol simple"
                        : ""));
  }
}

}  // namespace pgconc::engine
