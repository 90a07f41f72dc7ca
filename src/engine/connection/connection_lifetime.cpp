// Choosing a connection's transport, and closing and opening it while the clock runs.

#include <libpq-fe.h>

#include <algorithm>

#include "../transport/direct_transport.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::engine {

void Connection::choose_transport() {
  const TransportContext context{native(), line_, run_, unreplicated_};
  const bool may_be_direct = wanted_transport_ != plan::TransportKind::libpq;
  ssl_st* const tls = may_be_direct ? pq::tls_of(native()) : nullptr;
  const bool is_plain = PQsslInUse(native()) == 0 && PQgssEncInUse(native()) == 0;
  is_direct_ = may_be_direct && (is_plain || tls != nullptr);
  if (is_direct_) {
    transport_ = std::make_unique<DirectTransport>(context, socket(), encodings_, tls);
  } else {
    transport_ = make_libpq_transport(context, statements_.size());
  }
}

const void* Connection::transport_state() const {
  return transport_ ? transport_->state() : nullptr;
}

void Connection::prefetch_buffers() const {
  if (transport_) transport_->prefetch();
}

void Connection::forget_preparations() {
  unprepared_.clear();
  for (const WorkloadStatement& each : statements_)
    unprepared_.push_back(each.is_sent_by_name(protocol_));
  unprepared_count_ = std::count(unprepared_.begin(), unprepared_.end(), true);
}

void Connection::close() {
  transport_.reset();
  connection_.reset();
  in_pipeline_ = false;
  unreplicated_ = 0;
  if (run_.waiter != nullptr) run_.waiter->replace_socket(-1);
}

void Connection::hang_up() {
  close();
  is_resting_ = true;
}

bool Connection::connect() {
  is_resting_ = false;
  connection_ = pq::start_connecting(same_server_);
  PostgresPollingStatusType step = PGRES_POLLING_WRITING;
  for (; step != PGRES_POLLING_OK && PQstatus(native()) != CONNECTION_BAD;
       step = PQconnectPoll(native())) {
    line_.replace(socket());
    line_.begin_wait();
    run_.waiter->await_once(socket(), step == PGRES_POLLING_WRITING);
    line_.end_wait();
  }
  if (step != PGRES_POLLING_OK) {
    error_.sqlstate = sqlstate::unable_to_establish_connection;
    error_.message = one_line(PQerrorMessage(native()));
    close();
    return false;
  }
  line_.open(native());
  // Asking the server who it is would add a round trip to each transaction.
  if (!backend_.pooled) backend_ = {PQbackendPID(native())};
  trail_.pid = backend_.pid;
  forget_preparations();
  choose_transport();
  resume();
  Reply reply;
  if (session_sql_.empty() || (run_own(session_sql_, reply) && reply.ok())) return true;
  broken(false, reply);
  return false;
}

}  // namespace pgconc::engine
