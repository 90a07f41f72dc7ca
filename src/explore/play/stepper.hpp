#pragma once

#include <deque>
#include <unordered_map>

#include "pgconc/db/session.hpp"
#include "pgconc/pq/connect.hpp"

struct pg_result;

namespace pgconc::explore {

inline constexpr std::string_view serialization_failure = "40001";
inline constexpr std::string_view deadlock_detected = "40P01";

/// Parameters, or the columns of a row, as text.
using Values = std::vector<std::optional<std::string>>;

/// How one request ended.
struct Answer {
  std::vector<std::shared_ptr<pg_result>> results;  ///< those that succeeded
  std::string sqlstate;                             ///< empty unless it failed
  std::string message;
  /// Of a deadlock's victim: its connection, the one that it waited for, and so on.
  std::vector<std::size_t> cycle;

  bool failed() const { return !sqlstate.empty(); }
  /// Of all of `results`.
  db::Rows rows() const;
  /// Of the last of them, as in "UPDATE 1".
  std::string tag() const;
};

/// Sends statements on several connections, one at a time, and asks the server which of them are
/// blocked. No outcome depends on time. Every call may throw `RunError` or `Interrupted`, after
/// which it cannot be used.
class Stepper {
 public:
  enum class Deadlocks : std::uint8_t {
    left_to_server,
    cancelled,  ///< at once, which fails the statement that closed the cycle
  };

  /// `patience` is for one statement, and only turns a hang into an error.
  Stepper(const db::Target& target, db::Session& observer, std::size_t connections,
          Duration patience, const Stop& stop);
  /// Cancels any statement in progress.
  ~Stepper();

  /// Without `values`, in the simple protocol. The connection must not be busy.
  void send(std::size_t connection, const std::string& sql, const Values* values = nullptr);

  /// From now on the statement is not parsed again when it is sent with values, unless the server
  /// refuses it here. No connection may be in a transaction.
  void prepare(std::size_t connection, const std::string& sql);
  /// After a DEALLOCATE ALL.
  void forget_prepared(std::size_t connection) { lines_[connection].prepared.clear(); }

  /// Returns once each statement has its answer, or waits for what only a later one can release.
  void settle(Deadlocks deadlocks);

  /// From `send` until `take`.
  bool is_busy(std::size_t connection) const { return lines_[connection].is_busy; }
  bool has_answer(std::size_t connection) const {
    return is_busy(connection) && !waits(connection);
  }
  /// As of the latest `settle`. A stranger's lock says nothing of isolation, and does not count.
  std::optional<std::size_t> blocker_of(std::size_t connection) const;
  /// Of an answer that has yet to be taken.
  const Answer& peek(std::size_t connection) const { return lines_[connection].answer; }
  Answer take(std::size_t connection);

  /// For a statement of pgconc's own, which must succeed, and cannot be blocked by the others.
  db::Rows run(std::size_t connection, const std::string& sql, const Values* values = nullptr);

  bool in_transaction(std::size_t connection) const;
  int pid(std::size_t connection) const { return lines_[connection].pid; }

 private:
  struct Line {
    pq::Native native;
    int pid = 0;
    std::string sql;
    bool is_busy = false;
    bool is_running = false;
    bool is_cancelled = false;
    Answer answer;
    std::unordered_map<std::string, std::string> prepared;  ///< names by SQL; empty if refused
  };
  /// For each connection, those that it waits for.
  using Graph = std::vector<std::vector<std::size_t>>;

  bool waits(std::size_t connection) const { return lines_[connection].is_running; }
  void begin_request(std::size_t connection, const std::string& sql, int sent);
  Answer await_answer(std::size_t connection);
  bool are_all_blocked() const;
  bool await_input(Duration longest);
  void read(Line& line);
  Graph ask_who_blocks();
  std::vector<std::size_t> cycle_through(std::size_t connection) const;
  bool handle_deadlock(Deadlocks deadlocks);

  db::Session& observer_;
  Duration patience_;
  const Stop& stop_;
  std::deque<Line> lines_;
  std::size_t latest_ = 0;  ///< sent on
  Graph graph_;
  bool is_settled_ = false;
};

}  // namespace pgconc::explore
