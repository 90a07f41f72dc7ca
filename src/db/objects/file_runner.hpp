#pragma once

#include <functional>

#include "pgconc/db/schema.hpp"

namespace pgconc::db {

/// Follows the transactions in which a file runs.
class FileWatcher {
 public:
  virtual ~FileWatcher() = default;
  virtual void transaction_began() = 0;
  /// Throws `RunError` to refuse the commit.
  virtual void before_commit() = 0;
  /// A command failed, and the transaction will be rolled back.
  virtual void command_failed() = 0;
  /// Runs a single statement that allows no transaction.
  virtual void run_alone(const FileCommand& command) = 0;
};

struct FileRules {
  /// Called in the first transaction, and again once the file has discarded its settings.
  std::function<void()> enter;
  /// While this schema is first on the search path, a DROP sees no other: "DROP TABLE IF EXISTS t"
  /// must not find the user's own t further along. Empty for no such care.
  std::string schema_for_drops;
  /// The file's own COMMITs count, and it runs at the read committed level. Otherwise a snapshot
  /// keeps what other sessions create meanwhile from being taken for the file's.
  bool may_commit = false;
};

/// Runs commands in one transaction, which is broken only for those that allow none.
/// Throws `RunError`.
void run_file(Session& session, const std::vector<FileCommand>& commands, const FileRules& rules,
              FileWatcher& watcher);

/// Removes the temporary tables, prepared statements and cursors of the session.
void discard_session_objects(Session& session);

}  // namespace pgconc::db
