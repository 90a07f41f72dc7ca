// What a connection does on the clock.

#include "pgconc/engine/connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include "control.hpp"
#include "tally.hpp"

namespace pgconc::engine {
namespace {

using link::or_empty;
using Role = Statement::Role;
using Status = Reply::Status;

constexpr std::size_t large_result_bytes = std::size_t{4} << 20U;

bool has_tag(const PGresult* result, std::string_view tag) {
  return PQcmdStatus(const_cast<PGresult*>(result)) == tag;
}

/// Classifies by the server's source file, since the message depends on its language.
std::optional<Conflict> conflict_in(const PGresult* result, std::string_view sqlstate) {
  if (sqlstate == "40P01") return Conflict::deadlock;
  if (sqlstate != "40001") return std::nullopt;
  return ends_with(or_empty(PQresultErrorField(result, PG_DIAG_SOURCE_FILE)), "predicate.c")
             ? Conflict::dependency
             : Conflict::concurrent_update;
}

}  // namespace

int Rows::count() const {
  return PQntuples(result_);
}
int Rows::columns() const {
  return PQnfields(result_);
}
const char* Rows::name(int column) const {
  return PQfname(result_, column);
}
const char* Rows::value(int row, int column) const {
  return PQgetisnull(result_, row, column) != 0 ? nullptr : PQgetvalue(result_, row, column);
}

Reply Connection::execute(const Request& request, RowReader* reader) {
  if (run_.control->aborted()) return refused(request.statement);
  const Role role = statements_[request.statement].role;
  const bool was_in_transaction = in_transaction();
  const bool sets = !local_settings_.empty() && !was_in_transaction;
  if (sets && role == Role::other && protocol_ != plan::Protocol::simple)
    return execute_wrapped(request, reader);
  const bool timed = run_.tally->times_statements();
  const TimePoint sent = timed ? Clock::now() : TimePoint();
  Reply reply;
  if (!(sets ? send_with_settings(request) : send(request))) return broken(false, reply);
  if (!flush() || !collect(request.statement, reply, reader, sets ? local_settings_.size() : 0)) {
    // Statements that are joined into one may hold a commit anywhere.
    const bool joined = contains(statements_[request.statement].sql, ';');
    return broken(role == Role::commit || (role == Role::other && (!was_in_transaction || joined)),
                  reply);
  }
  // ROLLBACK TO SAVEPOINT has the same tag, and leaves the transaction open.
  reply.rolled_back = reply.rolled_back && !in_transaction();
  if (timed) run_.tally->count_statement(request.statement, sent, Clock::now());
  return reply;
}

bool Connection::in_transaction() const {
  return in_pipeline_ || PQtransactionStatus(native()) != PQTRANS_IDLE;
}

bool Connection::roll_back() {
  if (!is_open()) return false;
  if (!in_transaction()) return true;
  // A cancel request meant for the statement before may hit this one, so try until it is through.
  for (int attempt = 0; attempt < 3 && in_transaction(); ++attempt) {
    Reply reply{Status::error};  // keeps `error_` as the failure that led here
    if (PQsendQuery(native(), "ROLLBACK") != 1 || !flush() || !collect_own(0, reply)) break;
  }
  if (!in_transaction()) return true;
  broken(false, {});
  return false;
}

bool Connection::is_alive() {
  for (pollfd watch{socket(), POLLIN, 0}; poll(&watch, 1, 0) > 0;) {
    if (PQconsumeInput(native()) == 1) continue;
    broken(false, {});
    return false;
  }
  return true;
}

void Connection::sleep(Duration duration) {
  run_.waiter->sleep_until(Clock::now() + duration);
}

bool Connection::send(const Request& request) {
  if (protocol_ == plan::Protocol::simple) return PQsendQuery(native(), request.text) == 1;
  const Statement& statement = statements_[request.statement];
  if (protocol_ != plan::Protocol::prepared || !statement.preparable) {
    return PQsendQueryParams(native(), statement.sql.c_str(), request.value_count, nullptr,
                             request.values, nullptr, nullptr, 0) == 1;
  }
  return PQsendQueryPrepared(native(), fmt::format_int(request.statement).c_str(),
                             request.value_count, request.values, nullptr, nullptr, 0) == 1;
}

/// False if the link broke.
bool Connection::await_input(bool also_writable) {
  line_.begin_wait();
  run_.waiter->await_socket(also_writable);
  line_.end_wait();
  return PQconsumeInput(native()) == 1;
}

bool Connection::flush() {
  for (;;) {
    const int unsent = PQflush(native());
    if (unsent <= 0) return unsent == 0;
    // The server may be unable to read more until its own output is taken.
    if (!await_input(true)) return false;
  }
}

/// Waits for the next result, which is null after a statement's last. False if the link broke.
bool Connection::receive(Result& result) {
  while (PQisBusy(native()) == 1) {
    if (!await_input(false)) return false;
  }
  result.reset(PQgetResult(native()));
  return PQstatus(native()) == CONNECTION_OK;
}

/// Takes all the results of one statement. The reader does not get the first `ignored`.
bool Connection::collect(std::size_t statement, Reply& reply, RowReader* reader,
                         std::size_t ignored) {
  if (!maybe_large_.empty() && maybe_large_.erase(statement) > 0 &&
      (reader == nullptr || !reader->needs_every_row())) {
    PQsetSingleRowMode(native());
  }
  for (Result result; receive(result);) {
    if (result && PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE) {
      if (!skip_rows(statement, result, reader)) return false;
      if (PQresultStatus(result.get()) == PGRES_TUPLES_OK) continue;
    }
    if (!result) {
      while (PGnotify* notification = PQnotifies(native())) PQfreemem(notification);
      return true;
    }
    switch (PQresultStatus(result.get())) {
      case PGRES_COMMAND_OK:
        reply.rolled_back = reply.rolled_back || has_tag(result.get(), "ROLLBACK");
        if (ignored > 0) {
          --ignored;
          break;
        }
        [[fallthrough]];
      case PGRES_TUPLES_OK:
      case PGRES_EMPTY_QUERY:
        if (PQresultMemorySize(result.get()) > large_result_bytes) maybe_large_.insert(statement);
        if (reader != nullptr) reader->read(Rows(result.get()));
        break;
      case PGRES_COPY_IN:
      case PGRES_COPY_OUT:
        if (!finish_copy(result.get())) return false;
        break;
      case PGRES_PIPELINE_ABORTED:
        break;
      default:
        note_failure(statement, result.get(), reply);
    }
  }
  return false;
}

/// The same for a statement of pgconc's own, whose failure is charged to `statement`.
bool Connection::collect_own(std::size_t statement, Reply& reply) {
  auto set_aside = maybe_large_.extract(statement);
  const bool intact = collect(statement, reply, nullptr);
  maybe_large_.insert(std::move(set_aside));
  return intact;
}

/// From the first of the rows that come singly to the result that ends them, keeping only the last.
bool Connection::skip_rows(std::size_t statement, Result& result, RowReader* reader) {
  Result last;
  std::int64_t count = 0;
  std::size_t bytes = 0;
  bool intact = true;
  for (; intact && PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE; intact = receive(result)) {
    // Rows may come without a pause, and the statement must still be found to be cancelled.
    line_.begin_wait();
    last = std::move(result);
    ++count;
    for (int column = 0; column < PQnfields(last.get()); ++column) {
      bytes += 3 * sizeof(void*) + PQgetlength(last.get(), 0, column);
    }
  }
  line_.end_wait();
  if (bytes > large_result_bytes) maybe_large_.insert(statement);
  if (intact && reader != nullptr && PQresultStatus(result.get()) == PGRES_TUPLES_OK) {
    reader->read(Rows(last.get(), count - 1));
  }
  return intact;
}

bool Connection::finish_copy(const pg_result* result) {
  if (PQresultStatus(result) == PGRES_COPY_IN) {
    return PQputCopyEnd(native(), "a script has no data to send") == 1 && flush();
  }
  for (;;) {
    char* row = nullptr;
    const int length = PQgetCopyData(native(), &row, 1);
    PQfreemem(row);
    if (length < 0) return length == -1;
    if (length > 0) continue;
    if (!await_input(false)) return false;
  }
}

void Connection::note_failure(std::size_t statement, const pg_result* result, Reply& reply) {
  if (!reply.ok()) return;
  error_.statement = statement;
  error_.sqlstate = or_empty(PQresultErrorField(result, PG_DIAG_SQLSTATE));
  const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  error_.message = primary != nullptr ? primary : PQresultErrorMessage(result);
  const std::optional<Conflict> conflict = conflict_in(result, error_.sqlstate);
  if (conflict) error_.conflict = *conflict;
  reply.status = conflict ? Status::conflict : Status::error;
}

Reply Connection::broken(bool may_have_committed, const Reply& so_far) {
  // The server's last words, such as "terminating connection", say more than libpq's.
  if (so_far.ok() && is_open()) {
    const std::optional<link::Line::Silence> silence = line_.silence();
    error_.sqlstate = "08006";
    error_.message = silence ? silence->cause : split(PQerrorMessage(native()), '\n').front();
  }
  connection_.reset();
  in_pipeline_ = false;
  run_.waiter->replace_socket(-1);
  return {may_have_committed ? Status::in_doubt : Status::lost};
}

Reply Connection::refused(std::size_t statement) {
  error_.statement = statement;
  error_.sqlstate = query_canceled;
  error_.message = "the run ended";
  return {Status::error};
}

}  // namespace pgconc::engine
