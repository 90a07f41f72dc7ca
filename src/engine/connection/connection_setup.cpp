// What a connection does off the clock. Blocking and throwing are fine here.

#include <fmt/core.h>
#include <libpq-fe.h>

#include "../transport/transport.hpp"
#include "local_settings.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/engine/connection.hpp"
#include "pgconc/pq/result.hpp"
#include "pgconc/sql/sqlstate.hpp"
#include "procedures.hpp"
#include "protocol_hint.hpp"

namespace pgconc::engine {
namespace {

std::string failure_message(const PGconn* connection, const PGresult* result) {
  const std::string_view primary = pq::error_field(result, PG_DIAG_MESSAGE_PRIMARY);
  if (primary.empty()) return one_line(PQerrorMessage(connection));
  return fmt::format("{} (SQLSTATE {})", primary, pq::error_field(result, PG_DIAG_SQLSTATE));
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const std::vector<WorkloadStatement>& statements,
                       const Encodings& encodings, const plan::Load& load)
    : endpoint_(endpoint),
      statements_(statements),
      encodings_(encodings),
      protocol_(load.protocol),
      wanted_transport_(load.transport),
      connects_each_time_(load.connects_each_time) {}

Connection::~Connection() = default;

/// Makes a blocking call that gives a result. Throws if the connection broke.
template <typename Call>
pq::Result Connection::block(const Stop& stop, bool prompt, const Call& call) {
  const pq::WatchedSocket::Wait wait(line_, stop, prompt);
  pq::Result result(call());
  stop.throw_if_requested();
  const bool failed = PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
  if (PQstatus(native()) == CONNECTION_OK && !(failed && line_.is_hung_up())) return result;
  const std::optional<pq::WatchedSocket::Silence> silence = line_.silence();
  if (silence && prompt && endpoint_.pooling != pq::Pooling::none) {
    throw RunError(
        fmt::format("the pooler has no server connection to spare ({}). Raise its pool_size, or "
                    "ask for fewer --connections. pgconc needs up to two more for itself, unless "
                    "--admin-dsn connects directly",
                    silence->cause));
  }
  throw RunError(silence ? silence->cause : failure_message(native(), result.get()));
}

pq::Result Connection::ask(const Stop& stop, const std::string& sql, bool prompt) {
  return block(stop, prompt, [&] { return PQexec(native(), sql.c_str()); });
}

void Connection::open(const Stop& stop, const std::vector<pq::Backend>& lost) {
  const TimePoint start = Clock::now();
  transport_.reset();
  connection_ = pq::connect(endpoint_.keywords, stop);
  connect_time_ = Clock::now() - start;
  try {
    if (PQstatus(native()) != CONNECTION_OK) throw RunError(one_line(PQerrorMessage(native())));
    line_.open(native());
    same_server_ = line_.server().alone_in(endpoint_.keywords);
    identify(stop);
    if (!lost.empty()) ask(stop, pq::termination_sql(lost));
    configure(stop);
    prepare(stop);
    if (PQtransactionStatus(native()) != PQTRANS_IDLE) ask(stop, "ROLLBACK");
    read_procedures(stop);
    choose_transport();
    if (wanted_transport_ == plan::TransportKind::direct && !is_direct_) {
      throw RunError(
          "--transport direct cannot use GSS encryption, or TLS unless libpq has the same OpenSSL "
          "as pgconc. Use --transport auto");
    }
  } catch (const std::exception&) {
    transport_.reset();
    connection_.reset();
    throw;
  }
}

/// Lets libpq's blocking calls follow the run, if they can.
bool Connection::can_block() const {
  return transport_ && !in_transaction() && transport_->hand_back();
}

void Connection::tidy_up() {
  // PgBouncer does this by default, but it may have been told not to.
  if (endpoint_.pooling != pq::Pooling::session || !can_block()) return;
  try {
    ask(pq::final_stop(), "DISCARD ALL", true);
  } catch (const std::exception&) {
    transport_.reset();
    connection_.reset();
  }
}

Strings Connection::changed_settings(const Stop& stop) {
  if (!can_block() || shown_settings_.empty()) return {};
  const std::string sql = settings_query(native(), endpoint_.settings);
  const Strings shown = pq::first_row(ask(stop, sql).get());
  Strings changes;
  for (std::size_t i = 0; i < std::min(shown.size(), shown_settings_.size()); ++i) {
    if (shown[i] != shown_settings_[i])
      changes.push_back(endpoint_.settings[i].first + " = " + shown[i]);
  }
  return changes;
}

bool Connection::clear_prepared(const std::string& name) {
  try {
    const std::string sql = "ROLLBACK PREPARED " + literal(native(), name);
    const pq::Result result = ask(pq::final_stop(), sql, true);
    return PQresultStatus(result.get()) == PGRES_COMMAND_OK ||
           pq::error_field(result.get(), PG_DIAG_SQLSTATE) == sqlstate::undefined_object;
  } catch (const std::exception&) {
    return false;
  }
}

int Connection::socket() const {
  return PQsocket(native());
}

void Connection::identify(const Stop& stop) {
  pq::Backend found;
  block(stop, true, [&]() -> PGresult* {
    found = pq::Backend::of(native());
    return nullptr;
  });
  if (found.pooled && endpoint_.pooling == pq::Pooling::none) {
    throw RunError("a connection unexpectedly leads to a pooler, where its settings may not hold");
  }
  line_.identify(found);
  backend_ = found;
  trail_.pid = found.pid;
}

/// Behind a pooler in transaction mode it only tries the settings, in a transaction left open.
void Connection::configure(const Stop& stop) {
  std::string sql;
  // With no settings to keep, pgconc sends nothing of its own through a pooler, as pgbench does.
  for (const WorkloadStatement& statement : statements_) {
    if (!endpoint_.settings.empty()) check_poolable(statement, endpoint_.pooling);
  }
  if (endpoint_.pooling == pq::Pooling::transaction) {
    local_settings_ = local_settings(native(), endpoint_.settings);
    sql = "BEGIN; " + join(local_settings_, "; ");
  } else {
    sql = session_settings(native(), endpoint_.settings);
    // A pooler takes no settings with the connection, to which a RESET would return.
    if (endpoint_.pooling == pq::Pooling::session) restoring_sql_ = sql;
  }
  Strings at_first;
  if (connects_each_time_ && endpoint_.pooling == pq::Pooling::none)
    at_first = pq::first_row(ask(stop, settings_query(native(), endpoint_.settings)).get());
  const pq::Result result = ask(stop, sql);
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    throw RunError("cannot apply the cell's settings: " + failure_message(native(), result.get()));
  }
  shown_settings_ = pq::first_row(result.get());
  session_sql_ = at_first == shown_settings_ ? "" : sql;
}

void Connection::read_procedures(const Stop& stop) {
  const ProcedureLookup lookup = [&](const std::string& name) {
    const std::string sql =
        "SELECT lanname, prosrc FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language l ON l.oid = "
        "prolang WHERE prokind = 'p' AND proname = " +
        literal(native(), name);
    const pq::Result result = ask(stop, sql);
    std::vector<std::pair<std::string, std::string>> found(PQntuples(result.get()));
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      found[row] = {PQgetvalue(result.get(), row, 0), PQgetvalue(result.get(), row, 1)};
    }
    return found;
  };
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    if (statements_[i].role() == sql::Role::call)
      commits_[i] = engine::commits_of(statements_[i].parts.front(), lookup);
  }
}

void Connection::prepare(const Stop& stop) {
  // A pooler keeps statements by their text, and with them the plans that other settings gave.
  preparing_mark_ =
      local_settings_.empty()
          ? ""
          : fmt::format("\n-- {:x}", std::hash<std::string>()(join(local_settings_, ";")));
  forget_preparations();
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    const WorkloadStatement& statement = statements_[i];
    if (!needs_preparing(i) || statement.is_prepared_on_use) continue;
    unprepared_[i] = false;
    --unprepared_count_;
    const pq::Result result = block(stop, false, [&] {
      return PQprepare(native(), std::to_string(i).c_str(),
                       (statement.sql + preparing_mark_).c_str(), 0, nullptr);
    });
    if (PQresultStatus(result.get()) == PGRES_COMMAND_OK) continue;
    throw RunError(
        fmt::format("{}: {}{}", statement.location.text(), failure_message(native(), result.get()),
                    protocol_hint(statement, pq::error_field(result.get(), PG_DIAG_SQLSTATE))));
  }
}

}  // namespace pgconc::engine
