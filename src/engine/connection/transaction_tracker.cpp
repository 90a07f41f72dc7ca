#include "pgconc/engine/transaction_tracker.hpp"

#include <utility>

#include "pgconc/base/text.hpp"

namespace pgconc::engine {
namespace {

using sql::Role;

/// The line of the body of `call` in which an error came. A context in another language, or that
/// of a trigger at the last commit, gives the latest line there can be.
int failing_line(const sql::Statement& call, std::string_view context) {
  const Strings words = split(split(trim(context), '\n').back(), ' ');
  const auto label = std::find(words.rbegin(), words.rend(), "line");
  std::optional<std::int64_t> line;
  if (words.size() > 2 && words[0] == "PL/pgSQL" && label != words.rend() &&
      label != words.rbegin()) {
    const std::string name = split(replace_all(split(words[2], '(').front(), "\"", ""), '.').back();
    if (name == (call.command() == "do" ? "inline_code_block" : sql::procedure_of(call)))
      line = to_integer(*std::prev(label));
  }
  return static_cast<int>(line.value_or(sql::Commits::never - 1));
}

}  // namespace

void TransactionTracker::start_request(bool in_block) {
  if (!in_block) end(false);
  if (!in_block || is_fresh_) obstacle_ = nullptr;
  began_in_block_ = in_block_ = in_block;
  effects_ = {};
}

void TransactionTracker::succeed(std::string_view tag, bool has_rows,
                                 const sql::Statement& statement, const sql::Commits& commits) {
  const bool has_work = in_block_ || has_implicit_work_;
  if (tag == "BEGIN" || tag == "START TRANSACTION") {
    if (!in_block_) is_fresh_ = !std::exchange(has_implicit_work_, false);
    in_block_ = true;
    modes_.update(statement.modes);
  } else if (tag == "COMMIT") {
    if (has_work) commit();
    end(statement.chains);
  } else if (tag == "ROLLBACK" && statement.role != Role::rollback_to_savepoint) {
    // It is also the answer to COMMIT in a transaction that has failed.
    if (has_work) effects_.last = Effects::End::rollback;
    end(statement.chains);
  } else if (tag == "PREPARE TRANSACTION" || tag == "ROLLBACK PREPARED") {
    obstacle_ = "an earlier part of it was prepared";
    if (tag == "ROLLBACK PREPARED") effects_.last = Effects::End::rollback;
    end(false);
  } else if (statement.role == Role::set_transaction) {
    if (in_block_) modes_.update(statement.modes);
  } else {
    is_fresh_ = false;
    const bool writes =
        statement.writes || statement.role == Role::maintenance || tag == "COMMIT PREPARED";
    has_written_ = has_written_ || writes;
    // A SET or a RESET after a rollback does not turn that into a commit.
    has_implicit_work_ = has_implicit_work_ || (!in_block_ && (has_rows || writes));
    if (commits.ever) commit_inside(statement);
  }
}

void TransactionTracker::fail(const sql::Statement& statement, const sql::Commits& commits,
                              std::string_view context) {
  if (commits.ever && failing_line(statement, context) >= commits.from_line)
    commit_inside(statement);
  is_fresh_ = has_written_ = false;
  if (!in_block_ || sql::ends_block(statement.role)) end(false);
}

void TransactionTracker::commit() {
  effects_.last = Effects::End::commit;
  effects_.kept_writes = effects_.kept_writes || has_written_;
  obstacle_ = "an earlier part of it had committed";
  has_implicit_work_ = has_written_ = false;
}

void TransactionTracker::end(bool chains) {
  in_block_ = is_fresh_ = chains;
  has_implicit_work_ = has_written_ = false;
  if (!chains) modes_ = {};
}

void TransactionTracker::commit_inside(const sql::Statement& statement) {
  if (in_block_ || (statement.role != Role::call && statement.role != Role::maintenance)) return;
  effects_.kept_writes = true;
  obstacle_ = "it may have committed a part of its work by itself";
}

void CommitInDoubt::add(const sql::Statement& statement) {
  const Role role = statement.role;
  const bool commits_inside = !in_block_ && (role == Role::call || role == Role::maintenance);
  holds_ = holds_ || commits_inside || role == Role::commit;
  if (delimits(role)) in_block_ = role == Role::begin || statement.chains;
  has_implicit_work_ = !delimits(role) && !in_block_;
}

}  // namespace pgconc::engine
