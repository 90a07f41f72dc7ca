#pragma once

#include <deque>
#include <unordered_map>

#include "../play/play.hpp"
#include "answer.hpp"
#include "pgconc/pq/connect.hpp"
#include "pgconc/sql/sqlstate.hpp"

struct pg_result;

namespace pgconc::explore {

/// One connection was lost, or its statement did not end.
class LineFailure : public db::ConnectionError {
 public:
  LineFailure(std::size_t connection, const std::string& cause)
      : ConnectionError(cause), connection_(connection) {}
  std::size_t connection() const { return connection_; }

 private:
  std::size_t connection_;
};

/// Sends statements on several connections, one at a time, and asks the server which of them are
/// blocked. No outcome depends on time. Every call may throw `LineFailure`, `RunError` or
/// `Interrupted`, after which it cannot be used.
class Stepper {
 public:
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
  /// None if the server refuses the statement. No connection may be in a transaction.
  std::vector<std::int64_t> parameter_types(std::size_t connection, const std::string& sql);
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
  /// Likewise: whether it waits at the gate of an inner pause.
  bool is_at_gate(std::size_t connection) const {
    return waits(connection) && contains(graph_[connection], gate());
  }
  /// Tells it that the connection runs again, as after that gate was opened.
  void note_progress(std::size_t connection);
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
    bool is_busy = false;
    bool is_running = false;
    bool is_cancelled = false;
    Answer answer;
    std::unordered_map<std::string, std::string> prepared;  ///< names by SQL; empty if refused
  };
  /// For each connection, those that it waits for.
  using Graph = std::vector<std::vector<std::size_t>>;

  /// Stands in a graph for the observer, which holds the gate.
  std::size_t gate() const { return lines_.size(); }
  bool waits(std::size_t connection) const { return lines_[connection].is_running; }
  [[noreturn]] void throw_lost(std::size_t connection) const;
  [[noreturn]] void throw_stuck(std::size_t connection) const;
  void begin_request(std::size_t connection, int sent);
  Answer await_answer(std::size_t connection);
  std::optional<std::size_t> first_unblocked() const;
  bool are_all_blocked() const { return !first_unblocked(); }
  bool await_input(Duration longest);
  void read(std::size_t connection);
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
