// What a connection does on the clock.

#include "pgconc/engine/connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include "../control.hpp"
#include "../recorder.hpp"
#include "local_settings.hpp"
#include "pgconc/pq/input.hpp"

namespace pgconc::engine {
namespace {

using script::Role;
using Status = Reply::Status;

constexpr std::size_t large_result_bytes = std::size_t{4} << 20U;

/// Whether a variable that is pasted into it could change what it does to the transaction.
bool depends_on_values(const script::Statement& part) {
  const auto is_variable = [](const script::Token& token) {
    return token.kind == script::Token::Kind::parameter;
  };
  if (part.role == Role::other || part.role == Role::call) return is_variable(part.tokens.front());
  return std::any_of(part.tokens.begin(), part.tokens.end(), is_variable);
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
  const Statement& statement = statements_[request.statement];
  const bool was_in_transaction = in_transaction();
  const std::size_t settings =
      was_in_transaction ? 0 : local_settings_.size() + (has_own_setting(statement) ? 1 : 0);
  const bool sets = settings > 0;
  if (sets && protocol_ != plan::Protocol::simple && !delimits(statement.role()))
    return execute_wrapped(request, reader);
  const bool timed = run_.recorder->times_statements();
  const TimePoint sent = timed ? Clock::now() : TimePoint();
  const std::vector<script::Statement>& parts = parts_of(request);
  const auto leading = static_cast<std::ptrdiff_t>(settings);
  tracker_.start_request(was_in_transaction);
  trail_.begin(request.statement, was_in_transaction || (!parts.empty() && parts.front().writes));
  Reply reply;
  if (!(sets ? send_with_settings(request) : send(request))) return broken(false, reply);
  if (!flush() || !collect({request.statement, &parts, reader, -leading}, reply)) {
    CommitInDoubt doubt(was_in_transaction);
    for (const script::Statement& part : parts) doubt.add(part);
    doubt.synchronize();
    doubt_prepared(parts);
    return broken(doubt.holds(), reply);
  }
  trail_.end();
  tracker_.synchronize();
  if (!restoring_sql_.empty() && reply.ok() && resets_settings(statement) &&
      !run_own(restoring_sql_, reply)) {
    return broken(false, reply);
  }
  if (timed) run_.recorder->count_statement(request.statement, sent, Clock::now());
  return conclude(reply);
}

const std::vector<script::Statement>& Connection::parts_of(const Request& request) {
  const std::vector<script::Statement>& parts = statements_[request.statement].parts;
  if (request.text == nullptr || std::none_of(parts.begin(), parts.end(), depends_on_values))
    return parts;
  return pasted_parts_ = script::classify(request.text);
}

bool Connection::in_transaction() const {
  return in_pipeline_ || PQtransactionStatus(native()) != PQTRANS_IDLE;
}

Reply Connection::begin(const script::Modes& modes) {
  tracker_.start_request(false);
  Reply reply;
  if (!run_own("BEGIN" + modes.sql(), reply)) return broken(false, reply);
  tracker_.name_modes(modes);
  return reply;
}

bool Connection::roll_back() {
  if (!is_open()) return false;
  // A cancel request meant for the statement before may hit this one, so try until it is through.
  for (int attempt = 0; attempt < 3 && in_transaction(); ++attempt) {
    Reply reply{Status::error};  // keeps `error_` as the failure that led here
    if (!run_own("ROLLBACK", reply)) break;
  }
  if (!in_transaction()) return true;
  broken(false, {});
  return false;
}

bool Connection::roll_back_prepared(const std::string& name) {
  if (!is_open()) return false;
  const ServerError cause = error_;
  Reply reply;
  if (!run_own("ROLLBACK PREPARED " + literal(native(), name), reply)) {
    broken(false, reply);
    return false;
  }
  return std::exchange(error_, cause).sqlstate == undefined_object || reply.ok();
}

/// One round trip for a statement of pgconc's own. False if the link broke.
bool Connection::run_own(const std::string& sql, Reply& reply) {
  return PQsendQuery(native(), sql.c_str()) == 1 && flush() && collect({}, reply);
}

bool Connection::is_alive() {
  for (pollfd watch{socket(), POLLIN, 0}; poll(&watch, 1, 0) > 0;) {
    if (pq::consume_input(native())) continue;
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
  return pq::consume_input(native());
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

/// Takes all the results of one request.
bool Connection::collect(Answer answer, Reply& reply) {
  if (!maybe_large_.empty() && answer.parts != nullptr &&
      maybe_large_.erase(answer.statement) > 0 &&
      (answer.reader == nullptr || !answer.reader->needs_every_row())) {
    PQsetSingleRowMode(native());
  }
  for (Result result; receive(result);) {
    bool is_read = answer.reader == nullptr || answer.position < 0;
    if (result && PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE) {
      if (!skip_rows(answer, result)) return false;
      is_read = true;
    }
    if (!result) {
      while (PGnotify* notification = PQnotifies(native())) PQfreemem(notification);
      return true;
    }
    switch (PQresultStatus(result.get())) {
      case PGRES_COMMAND_OK:
      case PGRES_TUPLES_OK:
      case PGRES_EMPTY_QUERY:
        if (PQresultMemorySize(result.get()) > large_result_bytes)
          maybe_large_.insert(answer.statement);
        if (!is_read) answer.reader->read(Rows(result.get()));
        note_success(answer, result.get());
        ++answer.position;
        break;
      case PGRES_COPY_IN:
      case PGRES_COPY_OUT:
        if (!finish_copy(result.get())) return false;
        break;
      case PGRES_PIPELINE_ABORTED:
        break;
      default:
        note_failure(answer, result.get(), reply);
    }
  }
  return false;
}

/// From the first of the rows that come singly to the result that ends them, keeping only the last.
bool Connection::skip_rows(const Answer& answer, Result& result) {
  RowReader* const reader = answer.reader;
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
  if (bytes > large_result_bytes) maybe_large_.insert(answer.statement);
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

}  // namespace pgconc::engine
