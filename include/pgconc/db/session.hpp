#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/base/error.hpp"
#include "pgconc/base/stop.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/db/target.hpp"
#include "pgconc/pq/backend.hpp"

namespace pgconc::db {

/// The server refused a statement. The session is still usable.
class SqlError : public RunError {
 public:
  SqlError(const std::string& message, std::string_view sqlstate)
      : RunError(message), sqlstate_(sqlstate) {}
  const std::string& sqlstate() const { return sqlstate_; }

 private:
  std::string sqlstate_;
};

/// The connection could not be made, broke, or fell silent. Only `recover` makes it again.
class ConnectionError : public RunError {
 public:
  using RunError::RunError;
};

/// A result, as text.
struct Rows {
  struct Column {
    std::string name;
    bool is_boolean = false;
    bool is_number = false;
  };
  using Row = std::vector<std::optional<std::string>>;

  std::vector<Column> columns;
  std::vector<Row> rows;

  /// Empty, and zero, for NULL.
  std::string text(std::size_t row = 0, std::size_t column = 0) const;
  std::int64_t integer(std::size_t row = 0, std::size_t column = 0) const;
  bool is_true(std::size_t row = 0, std::size_t column = 0) const {
    return text(row, column) == "t";
  }
};

/// One row of a result.
struct Record {
  Rows::Row values;

  bool has(std::size_t column) const { return values.at(column).has_value(); }
  /// Empty, and zero, for NULL.
  std::string text(std::size_t column = 0) const { return values.at(column).value_or(""); }
  std::int64_t integer(std::size_t column = 0) const;
  double number(std::size_t column = 0) const;
  bool is_true(std::size_t column = 0) const { return values.at(column) == "t"; }
};
using Records = std::vector<Record>;
Records records_of(Rows rows);

/// A connection for work off the clock, used by one thread at a time. Statements commit by
/// themselves unless a `Transaction` is open.
class Session {
 public:
  /// A request on `stop`, if there is one, cancels the statement in progress, which then throws
  /// `Interrupted`, as do all later ones.
  explicit Session(const Target& target, const Stop* stop = nullptr);
  ~Session();

  /// Throws `SqlError` or `ConnectionError`.
  Rows query(const std::string& sql);
  Records records(const std::string& sql) { return records_of(query(sql)); }
  /// The first value of each row.
  std::vector<std::string> column(const std::string& sql);

  /// Replaces the connection, and so loses its locks and settings. Throws `ConnectionError`.
  void reconnect(const Target& target);

  /// Makes sure of the connection. One that is lost is replaced within
  /// `pq::reconnection_bound`, and its backend ended. Throws `ConnectionError`.
  void recover();
  /// `recover` calls `cause` between its tries, and gives up once that says why the server will not
  /// come back.
  void give_up_when(std::function<std::optional<std::string>()> cause);
  /// Whether the latest `recover` failed. The next one then tries only once.
  bool is_given_up() const { return given_up_; }
  /// Rises with each new connection.
  std::int64_t generation() const { return generation_; }

  /// From now on the role's own time limits, which are meant for its workload, do not apply.
  void lift_timeouts();
  /// Undoes what SET commands did.
  void reset_settings();

  /// The first call behind a pooler may open a second connection. Throws `RunError`.
  pq::Pooling pooling();
  /// Of several hosts, it lists first the one that the session is on.
  const Target& target() const { return target_; }
  /// Asks anew, since a pooler may have gone over to another. Throws `ConnectionError`.
  pq::Server server();
  pq::Backend backend() const;

  /// For cleaning up after an interruption. Only `pq::final_stop` then ends a wait.
  void ignore_stop() { stop_ = nullptr; }

  /// Cancels the statement in progress. Any thread may call it; it returns within a second.
  void cancel();

  /// As 150018 for 15.18.
  int server_version() const;
  /// "user@host:port/database", as connected.
  std::string name() const;
  /// Of the target's hosts and ports, those that it reached.
  std::string host() const;
  std::string port() const;
  int socket() const;

 private:
  friend class Transaction;
  struct State;

  template <typename Action>
  auto with_stop(const Stop* stop, const Action& action);
  void apply_timeouts();

  std::unique_ptr<State> state_;
  Target target_;
  const Stop* stop_;
  std::function<std::optional<std::string>()> cause_to_give_up_;
  std::int64_t generation_ = 0;
  bool given_up_ = false;
  bool lifts_timeouts_ = false;
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(Session& session, const std::string& mode = "");
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();
  void commit();

 private:
  Session& session_;
  bool open_ = true;
};

/// Users' text as an SQL string or name, whatever the server's settings.
std::string quote(std::string_view text);
std::string quote_name(std::string_view name);

}  // namespace pgconc::db
