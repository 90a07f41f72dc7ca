// What a request's results mean: what committed, what failed, and what is in doubt.

#include <fmt/core.h>

#include "../control.hpp"
#include "../recorder.hpp"
#include "../transport/transport.hpp"
#include "pgconc/engine/connection.hpp"
#include "pgconc/sql/commands.hpp"
#include "pgconc/sql/sqlstate.hpp"
#include "prepared_transactions.hpp"
#include "protocol_hint.hpp"

namespace pgconc::engine {
namespace {

using sql::Role;
using Status = Reply::Status;

constexpr std::string_view doubts[] = {sqlstate::statement_completion_unknown,
                                       sqlstate::transaction_resolution_unknown};
constexpr std::string_view refusals_in_block[] = {sqlstate::invalid_transaction_termination,
                                                  sqlstate::active_sql_transaction};

/// Classifies by the server's source file, since the message depends on its language.
std::optional<Conflict> conflict_in(std::string_view sqlstate, std::string_view file) {
  if (!sqlstate::is_conflict(sqlstate)) return std::nullopt;
  if (file == "postgres.c" || file == "standby.c") return Conflict::recovery;
  if (sqlstate == sqlstate::deadlock_detected) return Conflict::deadlock;
  return ends_with(file, "predicate.c") ? Conflict::dependency : Conflict::concurrent_update;
}

}  // namespace

const sql::Statement& Connection::Answer::part() const {
  static const sql::Statement plain;
  const bool is_known = parts != nullptr && static_cast<std::size_t>(position) < parts->size();
  return is_known ? (*parts)[position] : plain;
}

const sql::Commits& Connection::commits_of(const Answer& answer) const {
  static constexpr sql::Commits none{false, sql::Commits::never};
  static constexpr sql::Commits anywhere;
  // Statements that are joined run in one block, where nothing can commit by itself.
  const Role role = answer.part().role;
  if ((role != Role::call && role != Role::maintenance) || answer.parts->size() > 1) return none;
  const auto known = commits_.find(answer.statement);
  return known == commits_.end() ? anywhere : known->second;
}

void Connection::note_success(const Answer& answer, const Response& response) {
  const sql::Statement& part = answer.part();
  tracker_.succeed(response.tag, response.has_rows, part, commits_of(answer));
  if (part.role == Role::prepare && response.tag != "ROLLBACK")
    run_.prepared->add(prepared_transaction_name(part), client_);
  if (part.role == Role::commit_prepared || part.role == Role::rollback_prepared)
    run_.prepared->remove(prepared_transaction_name(part));
  run_.recorder->count_rows(answer.statement, part.row_use, response.tag);
}

void Connection::note_failure(const Answer& answer, const Response& response, Reply& reply) {
  tracker_.fail(answer.part(), commits_of(answer), response.context);
  const std::string_view sqlstate = response.sqlstate;
  const bool is_doubt = contains(doubts, sqlstate);
  if (!reply.ok() && !is_doubt) return;
  error_.statement = answer.statement;
  error_.sqlstate = sqlstate;
  error_.message = response.message;
  error_.raised = results::is_raised_in(response.source_file) ? response.message : "";
  const std::optional<Conflict> conflict = conflict_in(sqlstate, response.source_file);
  if (conflict) error_.conflict = *conflict;
  if (conflict == Conflict::deadlock && !response.detail.empty() && others_ != nullptr) {
    run_.recorder->count_deadlock(
        deadlock_in(response.detail, response.context, trail_, answer.statement, *others_));
  }
  reply.status = conflict ? Status::conflict : is_doubt ? Status::in_doubt : Status::error;
  if (conflict || answer.parts == nullptr) return;
  const WorkloadStatement& statement = statements_[answer.statement];
  if (protocol_ != plan::Protocol::simple) error_.message += protocol_hint(statement, sqlstate);
  if (!local_settings_.empty() && !tracker_.began_in_block() && commits_of(answer).ever &&
      contains(refusals_in_block, sqlstate)) {
    run_.control->fail(
        fmt::format("{}: this commits by itself, which it cannot do behind a pooler in transaction "
                    "mode. There pgconc runs it inside a transaction, to apply the cell's "
                    "settings. Connect past the pooler, or use session mode",
                    statement.location.text()));
  }
}

void Connection::doubt_prepared(const std::vector<sql::Statement>& parts) const {
  for (const sql::Statement& part : parts) {
    if (part.role == Role::prepare) run_.prepared->doubt(prepared_transaction_name(part));
  }
}

Reply Connection::conclude(Reply reply) {
  reply.effects = tracker_.effects();
  if (unreplicated_ > 0)
    run_.recorder->incidents().unreplicated +=
        std::exchange(unreplicated_, 0) * run_.recorder->weight();
  if (reply.status == Status::conflict && tracker_.obstacle_to_retry() != nullptr) {
    reply.status = Status::error;
    error_.message.append("; not retried, since ").append(tracker_.obstacle_to_retry());
  }
  return reply;
}

Reply Connection::broken(bool may_have_committed, const Reply& so_far, std::size_t statement) {
  // The server's last words, such as "terminating connection", say more than the transport's.
  if (so_far.ok() && transport_) {
    const std::optional<pq::WatchedSocket::Silence> silence = line_.silence();
    error_.statement = statement;
    error_.sqlstate = sqlstate::connection_failure;
    error_.message = silence ? silence->cause : transport_->failure();
  }
  close();
  return {may_have_committed ? Status::in_doubt : Status::lost, tracker_.effects()};
}

}  // namespace pgconc::engine
