// A connection in libpq's pipeline mode.

#include <libpq-fe.h>

#include "pgconc/engine/connection.hpp"
#include "tally.hpp"

namespace pgconc::engine {
namespace {

using Role = Statement::Role;

/// Follows the transactions within a pipeline, of which libpq says nothing until its end.
class Ledger final : public RowReader {
 public:
  explicit Ledger(bool in_block) : in_block_(in_block) {}

  /// Before a statement's results, which it passes on to `reader`, if there is one.
  void open_statement(RowReader* reader) { reader_ = reader; }

  void read(const Rows& rows) override {
    succeeded_ = true;
    if (reader_ != nullptr) reader_->read(rows);
  }
  bool needs_every_row() const override { return reader_ != nullptr && reader_->needs_every_row(); }

  /// After a statement's results. False if it failed or was skipped.
  bool close_statement(Role role) {
    implicit_work_ = false;
    if (!std::exchange(succeeded_, false)) return false;
    if (role == Role::other) {
      implicit_work_ = !in_block_;
    } else {
      in_block_ = role == Role::begin;
      (role == Role::commit ? committed_ : rolled_back_) |= !in_block_;
    }
    return true;
  }

  /// A synchronization point commits what ran outside BEGIN, unless that commit fails.
  void close_segment(bool failed) { committed_ |= std::exchange(implicit_work_, false) && !failed; }

  bool committed() const { return committed_; }
  bool rolled_back() const { return rolled_back_; }

 private:
  bool in_block_;
  RowReader* reader_ = nullptr;
  bool succeeded_ = false;
  bool implicit_work_ = false;
  bool committed_ = false;
  bool rolled_back_ = false;
};

}  // namespace

void Connection::start_pipeline() {
  queued_.clear();
  pipeline_began_in_block_ = in_transaction();
  queued_block_ = pipeline_began_in_block_ ? Block::scripts : Block::none;
  pipeline_sent_ = PQenterPipelineMode(native()) == 1;
  in_pipeline_ = true;
}

void Connection::queue(const Request& request, RowReader* reader) {
  local_settings_.empty() ? queue_as_it_is(request, reader) : queue_with_settings(request, reader);
}

void Connection::queue_as_it_is(const Request& request, RowReader* reader) {
  queued_.emplace_back(request.statement, reader);
  pipeline_sent_ = pipeline_sent_ && send(request);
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
  const bool timed = run_.tally->times_statements();
  TimePoint previous = timed ? Clock::now() : TimePoint();
  sync_pipeline();
  in_pipeline_ = false;
  Reply reply;
  if (!pipeline_sent_ || !flush()) return broken(pipeline_may_commit(), reply);
  Ledger ledger(pipeline_began_in_block_);
  std::size_t latest = 0;
  bool failed = false;  // at the end of the segment, where its implicit transaction commits
  for (const auto& [statement, reader] : queued_) {
    if (statement == own_mark) {
      const bool was_ok = reply.ok();
      if (!collect_own(latest, reply)) return broken(pipeline_may_commit(), reply);
      failed = failed || (was_ok && !reply.ok());
      continue;
    }
    if (statement == sync_mark) {
      if (!await_sync(latest, reply, failed)) return broken(pipeline_may_commit(), reply);
      ledger.close_segment(std::exchange(failed, false));
      continue;
    }
    latest = statement;
    ledger.open_statement(reader);
    if (!collect(statement, reply, &ledger)) return broken(pipeline_may_commit(), reply);
    const bool failed_here = !reply.ok() && error_.statement == statement;
    if ((ledger.close_statement(statements_[statement].role) || failed_here) && timed) {
      const TimePoint now = Clock::now();
      run_.tally->count_statement(statement, std::exchange(previous, now), now);
    }
  }
  if (PQexitPipelineMode(native()) != 1) return broken(pipeline_may_commit(), reply);
  reply.rolled_back = ledger.rolled_back();
  // Sending the pipeline again would repeat the transactions in it that did commit.
  if (reply.status == Reply::Status::conflict && ledger.committed())
    reply.status = Reply::Status::error;
  return reply;
}

bool Connection::pipeline_may_commit() const {
  bool in_block = pipeline_began_in_block_;
  bool implicit_work = false;
  for (const auto& [statement, reader] : queued_) {
    if (statement == own_mark) continue;
    if (statement == sync_mark) {
      if (implicit_work) return true;
      continue;
    }
    const Role role = statements_[statement].role;
    if (role == Role::commit) return true;
    if (role != Role::other) in_block = role == Role::begin;
    implicit_work = role == Role::other && !in_block;
  }
  return false;
}

/// A commit that fails at a synchronization point sends its error first; it is charged to
/// `statement`. False if the link broke.
bool Connection::await_sync(std::size_t statement, Reply& reply, bool& failed) {
  for (Result result; receive(result);) {
    if (!result) continue;
    if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) return true;
    note_failure(statement, result.get(), reply);
    failed = true;
  }
  return false;
}

}  // namespace pgconc::engine
