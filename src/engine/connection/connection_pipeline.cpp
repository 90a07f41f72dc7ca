// A connection in pipeline mode.

#include "../recorder.hpp"
#include "../transport/transport.hpp"
#include "local_settings.hpp"
#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {
namespace {

/// A statement of a pipeline takes from the answer before it to its own, and any commit that
/// follows at a synchronization point.
class StatementTimer {
 public:
  explicit StatementTimer(Recorder& recorder) : recorder_(recorder) { extend(); }

  void answered(std::size_t statement) {
    if (!recorder_.times_statements()) return;
    finish();
    statement_ = statement;
    start_ = std::exchange(end_, Clock::now());
  }
  void extend() {
    if (recorder_.times_statements()) end_ = Clock::now();
  }
  void finish() {
    if (statement_ != none) recorder_.count_statement(statement_, start_, end_);
  }

 private:
  // GCC 12 takes an optional here for uninitialized.
  static constexpr std::size_t none = SIZE_MAX;

  Recorder& recorder_;
  std::size_t statement_ = none;
  TimePoint start_;
  TimePoint end_;
};

}  // namespace

void Connection::start_pipeline() {
  queued_.clear();
  tracker_.start_request(in_transaction());
  queued_block_ = tracker_.began_in_block() ? Block::scripts : Block::none;
  pipeline_sent_ = transport_->enter_pipeline();
  in_pipeline_ = true;
}

void Connection::queue(const StatementCall& request, RowReader* reader) {
  local_settings_.empty() && statements_[request.statement].own_setting.empty()
      ? queue_as_it_is(request, reader)
      : queue_with_settings(request, reader);
  if (!restoring_sql_.empty() && resets_settings(statements_[request.statement]))
    queue_own(restoring_sql_.c_str());
}

void Connection::queue_as_it_is(const StatementCall& request, RowReader* reader) {
  if (needs_preparing(request.statement)) {
    queued_.push_back({Queued::Kind::preparation, request.statement});
    pipeline_sent_ = pipeline_sent_ && send_preparation(request.statement);
  }
  queued_.push_back({Queued::Kind::statement, request.statement, reader});
  trail_.begin(request.statement, false);
  pipeline_sent_ = pipeline_sent_ && send(request);
  // The server would otherwise hold all answers back, and the first would seem to take all the
  // time.
  if (run_.recorder->times_statements())
    pipeline_sent_ = pipeline_sent_ && transport_->request_flush();
}

void Connection::sync_pipeline() {
  if (queued_block_ == Block::own) {
    queue_own("COMMIT");
    queued_block_ = Block::none;
  }
  queued_.push_back({Queued::Kind::sync});
  pipeline_sent_ = pipeline_sent_ && transport_->sync();
}

Reply Connection::end_pipeline() {
  StatementTimer timer(*run_.recorder);
  sync_pipeline();
  in_pipeline_ = false;
  Reply reply;
  bool intact = pipeline_sent_ && transport_->flush();
  std::size_t latest = 0;
  for (const auto& [kind, statement, reader] : queued_) {
    if (!intact) break;
    if (kind == Queued::Kind::own) {
      intact = collect({latest}, reply);
    } else if (kind == Queued::Kind::preparation) {
      intact = collect_preparation(statement, reply);
    } else if (kind == Queued::Kind::sync) {
      intact = await_sync(latest, reply);
      timer.extend();
    } else {
      latest = statement;
      // After a failure the server skips statements, which then have no time.
      const bool runs = reply.ok();
      intact = collect({statement, &statements_[statement].parts, reader}, reply);
      if (runs && intact) timer.answered(statement);
    }
  }
  timer.finish();
  if (intact && transport_->leave_pipeline()) return conclude(reply);
  return broken(pipeline_may_commit(), reply, latest);
}

bool Connection::pipeline_may_commit() const {
  CommitInDoubt doubt(tracker_.began_in_block());
  for (const auto& [kind, statement, reader] : queued_) {
    if (kind == Queued::Kind::sync) doubt.synchronize();
    if (kind != Queued::Kind::statement) continue;
    for (const sql::Statement& part : statements_[statement].parts) doubt.add(part);
    doubt_prepared(statements_[statement].parts);
  }
  return doubt.holds();
}

/// A commit that fails at a synchronization point sends its error first; it is charged to
/// `statement`. False if the link broke.
bool Connection::await_sync(std::size_t statement, Reply& reply) {
  for (Response response; transport_->receive(response, nullptr);) {
    if (response.kind == Response::Kind::failure) note_failure({statement}, response, reply);
    if (response.ends_connection) return false;
    if (response.kind != Response::Kind::sync) continue;
    tracker_.synchronize();
    return true;
  }
  return false;
}

}  // namespace pgconc::engine
