#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/source_location.hpp"
#include "pgconc/engine/transaction_tracker.hpp"
#include "pgconc/plan/conditions.hpp"

namespace pgconc::engine {

/// A statement that a workload may send. Its position in the workload's list is its number.
struct WorkloadStatement {
  std::string name;  ///< for readers
  SourceLocation location;
  std::string sql;  ///< with $1, $2, ...
  /// False for one that needs an object which the script itself creates: it is parsed each time.
  bool preparable = true;
  std::vector<sql::Statement> parts;  ///< more than one where they are joined; none if empty
  /// A variable stands where the server takes no parameter, as within a name.
  bool needs_pasting = false;
  /// A SET LOCAL for the transaction that it makes by itself, outside a block. It travels in the
  /// same round trip.
  std::string own_setting;
  /// Otherwise it is prepared before the clock starts.
  bool is_prepared_on_use = false;
  /// A variable is pasted inside quotes, where `parts` do not show it.
  bool has_variable_in_text = false;

  bool is_sent_by_name(plan::Protocol protocol) const {
    return protocol == plan::Protocol::prepared && preparable;
  }
  /// That of its only part, and otherwise `other`.
  sql::Role role() const { return parts.size() == 1 ? parts[0].role : sql::Role::other; }
};

/// One use of a statement. It owns nothing.
struct StatementCall {
  std::size_t statement = 0;
  const char* const* values = nullptr;  ///< as text; a null pointer is NULL
  int value_count = 0;
  const char* text = nullptr;  ///< for the simple protocol: the SQL with its values pasted in
};

/// One result of a statement; valid during `RowReader::read` only.
class RowView {
 public:
  virtual ~RowView() = default;
  virtual int count() const = 0;
  /// With those that were dropped, for a reader that needs only the last.
  virtual std::int64_t total() const = 0;
  virtual int columns() const = 0;
  virtual const char* name(int column) const = 0;
  /// A null pointer for NULL.
  virtual const char* value(int row, int column) const = 0;
};

class RowReader {
 public:
  virtual ~RowReader() = default;
  /// Called for each successful result, with or without rows. Must not throw.
  virtual void read(const RowView& rows) = 0;
  /// If not, it may be given only the last, and a huge result takes no memory.
  virtual bool needs_every_row() const { return true; }
};

enum class Conflict : std::uint8_t { concurrent_update, dependency, deadlock, recovery };

/// How a statement or a pipeline ended. A failure's details are in `Connection::error`.
struct Reply {
  enum class Status : std::uint8_t {
    ok,
    conflict,  ///< a serialization failure or a deadlock, and a retry repeats no committed work
    error,
    lost,      ///< the connection broke, and nothing was committed by this request
    in_doubt,  ///< it may have committed: the connection broke, or the server itself cannot tell
  };
  Status status = Status::ok;
  Effects effects;

  bool ok() const { return status == Status::ok; }
};

struct ServerError {
  std::size_t statement = 0;
  std::string sqlstate;
  std::string message;
  Conflict conflict = Conflict::concurrent_update;  ///< if it is one
  std::string raised = {};  ///< the start of `message`, if a function wrote that
};

/// What a workload sends its statements through: a timed `Connection`, or one that is stepped.
class Sender {
 public:
  virtual ~Sender() = default;

  virtual plan::Protocol protocol() const = 0;

  /// One round trip. `reader` may be null.
  virtual Reply execute(const StatementCall& request, RowReader* reader) = 0;

  /// Requests queued between `start_pipeline` and `end_pipeline` share one round trip.
  /// `end_pipeline` gives each reader its rows, and reports the first failure.
  virtual void start_pipeline() = 0;
  virtual void queue(const StatementCall& request, RowReader* reader) = 0;
  virtual void sync_pipeline() = 0;
  virtual Reply end_pipeline() = 0;
  virtual bool in_pipeline() const = 0;

  virtual bool in_transaction() const = 0;

  /// See `TransactionTracker::fresh_block`. `begin` opens such a block for a retry.
  virtual std::optional<sql::Modes> fresh_block() const = 0;
  virtual Reply begin(const sql::Modes& modes) = 0;

  /// Keeps the connection, and its locks, meanwhile.
  virtual void sleep(Duration duration) = 0;

  /// The cause of the latest failed `Reply`.
  virtual const ServerError& error() const = 0;
};

}  // namespace pgconc::engine
