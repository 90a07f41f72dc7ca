// What a connection does before the clock starts. Blocking and throwing are fine here.

#include <fmt/core.h>
#include <libpq-fe.h>

#include "pgconc/base/error.hpp"
#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {
namespace {

std::string_view field(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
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

void Connection::Closer::operator()(pg_conn* connection) const {
  PQfinish(connection);
}

void Connection::Closer::operator()(pg_result* result) const {
  PQclear(result);
}

Connection::Connection(const Endpoint& endpoint, const std::vector<Statement>& statements,
                       plan::Protocol protocol)
    : statements_(statements), prepared_names_(statements.size()), protocol_(protocol) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : endpoint.keywords) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(PQconnectdbParams(keywords.data(), values.data(), 0));
  if (PQstatus(native()) != CONNECTION_OK) throw RunError(one_line(PQerrorMessage(native())));
  PQsetNoticeReceiver(
      native(), [](void* /*unused*/, const PGresult* /*notice*/) {}, nullptr);
  configure(endpoint);
  if (protocol == plan::Protocol::prepared) prepare();
  PQsetnonblocking(native(), 1);
}

int Connection::socket() const {
  return PQsocket(native());
}

void Connection::configure(const Endpoint& endpoint) {
  std::string sql = "SELECT pg_catalog.pg_backend_pid()";
  std::vector<const char*> values;
  for (const auto& [name, value] : endpoint.settings) {
    sql += fmt::format(", pg_catalog.set_config(${}, ${}, false)", values.size() + 1,
                       values.size() + 2);
    values.insert(values.end(), {name.c_str(), value.c_str()});
  }
  const Result result(PQexecParams(native(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                                   values.data(), nullptr, nullptr, 0));
  if (PQresultStatus(result.get()) != PGRES_TUPLES_OK) {
    throw RunError("cannot apply the cell's settings: " + failure_message(native(), result.get()));
  }
  backend_pid_ = static_cast<int>(to_integer(PQgetvalue(result.get(), 0, 0)).value_or(0));
}

void Connection::prepare() {
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    const Statement& statement = statements_[i];
    if (!statement.preparable) continue;
    prepared_names_[i] = fmt::format("p{}", i);
    const Result result(
        PQprepare(native(), prepared_names_[i].c_str(), statement.sql.c_str(), 0, nullptr));
    if (PQresultStatus(result.get()) == PGRES_COMMAND_OK) continue;
    throw RunError(
        fmt::format("{}: {}{}", statement.where, failure_message(native(), result.get()),
                    simple_protocol_may_help(statement, field(result.get(), PG_DIAG_SQLSTATE))
                        ? ". If pgbench runs this script, try its default, --protocol simple"
                        : ""));
  }
}

}  // namespace pgconc::engine
