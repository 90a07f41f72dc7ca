// What a connection does on the clock.

#include "pgconc/engine/connection.hpp"

#include "../control.hpp"
#include "../recorder.hpp"
#include "../transport/transport.hpp"
#include "local_settings.hpp"
#include "pgconc/sql/parameters.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::engine {

using Status = Reply::Status;

Reply Connection::execute(const StatementCall& request, RowReader* reader) {
  if (run_.control->aborted()) {
    error_ = {request.statement, std::string(sqlstate::query_canceled), "the run ended"};
    return {Status::error};
  }
  const WorkloadStatement& statement = statements_[request.statement];
  const bool was_in_transaction = in_transaction();
  const std::size_t settings =
      was_in_transaction ? 0 : local_settings_.size() + (has_own_setting(statement) ? 1 : 0);
  const bool sets = settings > 0;
  if (sets && protocol_ != plan::Protocol::simple && !delimits(statement.role())) {
    // It goes between a BEGIN and a COMMIT of pgconc's own.
    start_pipeline();
    queue_with_settings(request, reader);
    return end_pipeline();
  }
  const bool timed = run_.recorder->times_statements();
  const TimePoint sent = timed ? Clock::now() : TimePoint();
  const std::vector<sql::Statement>& parts = parts_of(request);
  const auto leading = static_cast<std::ptrdiff_t>(settings);
  tracker_.start_request(was_in_transaction);
  trail_.begin(request.statement, was_in_transaction || (!parts.empty() && parts.front().writes));
  Reply reply;
  if (!sets && needs_preparing(request.statement)) {
    if (!send_preparation(request.statement) || !transport_->flush() ||
        !collect_preparation(request.statement, reply)) {
      return broken(false, reply, request.statement);
    }
    if (!reply.ok()) return conclude(reply);
  }
  if (!(sets ? send_with_settings(request) : send(request)))
    return broken(false, reply, request.statement);
  if (!transport_->flush() || !collect({request.statement, &parts, reader, -leading}, reply)) {
    CommitInDoubt doubt(was_in_transaction);
    for (const sql::Statement& part : parts) doubt.add(part);
    doubt.synchronize();
    doubt_prepared(parts);
    return broken(doubt.holds(), reply, request.statement);
  }
  trail_.end();
  tracker_.synchronize();
  if (!restoring_sql_.empty() && reply.ok() && resets_settings(statement) &&
      !run_own(restoring_sql_, reply)) {
    return broken(false, reply, request.statement);
  }
  if (timed) run_.recorder->count_statement(request.statement, sent, Clock::now());
  return conclude(reply);
}

const std::vector<sql::Statement>& Connection::parts_of(const StatementCall& request) {
  const WorkloadStatement& statement = statements_[request.statement];
  const auto varies = [&](const sql::Statement& part) {
    return role_depends_on_parameter(part) ||
           (statement.has_variable_in_text && names_prepared_transaction(part));
  };
  if (request.text == nullptr || none_of(statement.parts, varies)) return statement.parts;
  return pasted_parts_ = sql::classify(request.text);
}

bool Connection::in_transaction() const {
  return in_pipeline_ || (transport_ ? transport_->in_block() : !is_resting_);
}

Reply Connection::begin(const sql::Modes& modes) {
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
  return std::exchange(error_, cause).sqlstate == sqlstate::undefined_object || reply.ok();
}

/// One round trip for a statement of pgconc's own. False if the link broke.
bool Connection::run_own(const std::string& sql, Reply& reply) {
  return transport_->query(sql.c_str()) && transport_->flush() && collect({}, reply);
}

bool Connection::is_alive() {
  if (!transport_ || transport_->is_alive()) return true;
  broken(false, {});
  return false;
}

void Connection::sleep(Duration duration) {
  run_.waiter->sleep_until(Clock::now() + duration);
}

bool Connection::send(const StatementCall& request) {
  if (protocol_ == plan::Protocol::simple) return transport_->query(request.text);
  const WorkloadStatement& statement = statements_[request.statement];
  return transport_->execute(request, statement, statement.is_sent_by_name(protocol_));
}

/// It counts as prepared from here on, so that a pipeline which has it twice prepares it once.
bool Connection::send_preparation(std::size_t statement) {
  unprepared_[statement] = false;
  --unprepared_count_;
  return transport_->prepare(statement, statements_[statement].sql + preparing_mark_);
}

bool Connection::collect_preparation(std::size_t statement, Reply& reply) {
  bool is_prepared = false;
  for (Response response; transport_->receive(response, nullptr);) {
    is_prepared = is_prepared || response.kind == Response::Kind::success;
    if (response.kind == Response::Kind::failure) note_failure({statement}, response, reply);
    if (response.ends_connection) return false;
    if (response.kind != Response::Kind::end) continue;
    unprepared_[statement] = !is_prepared;
    unprepared_count_ += is_prepared ? 0 : 1;
    return true;
  }
  return false;
}

/// Takes all the results of one request.
bool Connection::collect(Answer answer, Reply& reply) {
  if (answer.parts != nullptr) transport_->expect(answer.statement, answer.reader);
  for (Response response;
       transport_->receive(response, answer.position < 0 ? nullptr : answer.reader);) {
    if (response.kind == Response::Kind::end) return true;
    if (response.kind != Response::Kind::success) {
      if (response.kind == Response::Kind::failure) note_failure(answer, response, reply);
      if (response.ends_connection) return false;
      continue;
    }
    note_success(answer, response);
    ++answer.position;
  }
  return false;
}

}  // namespace pgconc::engine
