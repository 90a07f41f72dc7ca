#pragma once

#include <optional>
#include <string_view>

#include "pgconc/sql/statement.hpp"

namespace pgconc::engine {

/// What a request did to transactions.
struct Effects {
  enum class End : std::uint8_t { none, commit, rollback };
  End last = End::none;      ///< of the last transaction that it ended
  bool kept_writes = false;  ///< it committed, or may have, something that writes
};

/// Follows one connection's transactions result by result, since the server tells its state only
/// at the end of a request. The server's tags decide; the statements add what those leave open.
///
/// A retry point is the start of a request that begins outside a transaction, or in a block in
/// which nothing has happened yet. Going back to it is safe until something commits.
class TransactionTracker {
 public:
  /// Before a statement or a pipeline is sent.
  void start_request(bool in_block);

  /// For each result. `commits` is of a CALL or DO, and `context` is the error's.
  void succeed(std::string_view tag, bool has_rows, const sql::Statement& statement,
               const sql::Commits& commits);
  void fail(const sql::Statement& statement, const sql::Commits& commits, std::string_view context);

  /// The end of a query, or a synchronization point, commits what ran outside a block.
  void synchronize() {
    if (has_implicit_work_) commit();
  }

  /// For a BEGIN of pgconc's own.
  void name_modes(const sql::Modes& modes) { modes_ = modes; }

  const Effects& effects() const { return effects_; }
  bool began_in_block() const { return began_in_block_; }

  /// Why going back to the retry point could repeat committed work; null if it could not.
  const char* obstacle_to_retry() const { return obstacle_; }

  /// Between requests: the modes of a block that the last one opened, after a commit, as its last
  /// act. That is a new retry point, and a retry must open such a block itself.
  std::optional<sql::Modes> fresh_block() const {
    return in_block_ && is_fresh_ && obstacle_ != nullptr ? std::optional(modes_) : std::nullopt;
  }

 private:
  void commit();
  void end(bool chains);
  void commit_inside(const sql::Statement& statement);

  Effects effects_;
  const char* obstacle_ = nullptr;
  sql::Modes modes_;
  bool began_in_block_ = false;
  bool in_block_ = false;
  bool is_fresh_ = false;
  bool has_implicit_work_ = false;
  bool has_written_ = false;
};

/// Whether statements that were sent may have committed, for when their answer is lost.
class CommitInDoubt {
 public:
  explicit CommitInDoubt(bool in_block) : in_block_(in_block) {}
  void add(const sql::Statement& statement);
  void synchronize() { holds_ = holds_ || has_implicit_work_; }
  bool holds() const { return holds_; }

 private:
  bool in_block_;
  bool has_implicit_work_ = false;
  bool holds_ = false;
};

}  // namespace pgconc::engine
