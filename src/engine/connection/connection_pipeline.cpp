// A connection in libpq's pipeline mode.

#include <libpq-fe.h>

#include "../recorder.hpp"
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
  pipeline_sent_ = PQenterPipelineMode(native()) == 1;
  in_pipeline_ = true;
}

void Connection::queue(const Request& request, RowReader* reader) {
  local_settings_.empty() && statements_[request.statement].own_setting.empty()
      ? queue_as_it_is(request, reader)
      : queue_with_settings(request, reader);
  if (!restoring_sql_.empty() && resets_settings(statements_[request.statement]))
    queue_own(restoring_sql_.c_str());
}

void Connection::queue_as_it_is(const Request& request, RowReader* reader) {
  queued_.emplace_back(request.statement, reader);
  trail_.begin(request.statement, false);
  pipeline_sent_ = pipeline_sent_ && send(request);
  // The server would otherwise hold all answers back, and the first would seem to take all the
  // time.
  if (run_.recorder->times_statements())
    pipeline_sent_ = pipeline_sent_ && PQsendFlushRequest(native()) == 1;
}

void Connection::sync_pipeline() {
  if (queued_block_ == Block::own) {
    queue_own("COMMIT");
    queued_block_ = Block::none;
  }
  queued_.emplace_back(sync_mark, nullptr);
  pipeline_sent_ = pipeline_sent_ && PQpipelineSync(native()) == 1;
}

Reply Connection::end_pipeline() {
  StatementTimer timer(*run_.recorder);
  sync_pipeline();
  in_pipeline_ = false;
  Reply reply;
  bool intact = pipeline_sent_ && flush();
  std::size_t latest = 0;
  for (const auto& [statement, reader] : queued_) {
    if (!intact) break;
    if (statement == own_mark) {
      intact = collect({latest}, reply);
    } else if (statement == sync_mark) {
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
  if (intact && PQexitPipelineMode(native()) == 1) return conclude(reply);
  return broken(pipeline_may_commit(), reply);
}

bool Connection::pipeline_may_commit() const {
  CommitInDoubt doubt(tracker_.began_in_block());
  for (const auto& [statement, reader] : queued_) {
    if (statement == sync_mark) doubt.synchronize();
    if (statement == sync_mark || statement == own_mark) continue;
    for (const script::Statement& part : statements_[statement].parts) doubt.add(part);
    doubt_prepared(statements_[statement].parts);
  }
  return doubt.holds();
}

/// A commit that fails at a synchronization point sends its error first; it is charged to
/// `statement`. False if the link broke.
bool Connection::await_sync(std::size_t statement, Reply& reply) {
  for (Result result; receive(result);) {
    if (!result) continue;
    if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) {
      tracker_.synchronize();
      return true;
    }
    note_failure({statement}, result.get(), reply);
  }
  return false;
}

}  // namespace pgconc::engine
