#pragma once

#include "pgconc/history/overview.hpp"

namespace pgconc::history {

using sql::Obstacle;

struct ShapeStep {
  sql::SharedForm form;
  std::size_t savepoint = 0;  ///< how deep the one is that it names, from 1; it then has no values
};

/// What the transactions of one kind have in common.
struct Shape {
  std::vector<ShapeStep> steps;  ///< without BEGIN and COMMIT
  sql::Modes modes;
  bool is_block = false;
  bool rolls_back = false;

  std::uint64_t hash() const;
};

/// What the log shows of a transaction's lines. Only the whole log tells whether to trust them.
struct Doubts {
  std::uint32_t longest_line = 0;
  bool may_lack_lines = false;
  bool was_timed = false;  ///< it was logged for its duration
};

struct SentTransaction {
  Shape shape;
  std::string values;  ///< of all its steps; see `sql::pack`
  std::optional<Obstacle> reason;
  Doubts doubts;
  bool lacks_steps = false;  ///< some of its statements could not be read
  /// It was one statement with no BEGIN, even if it became a block to carry its session's settings.
  bool is_lone = false;
  std::uint64_t session = 0;
  std::uint64_t order = 0;       ///< of its end, among all sessions' events
  std::optional<LogTime> began;  ///< when its BEGIN or its first statement was sent
  std::optional<LogTime> ended;  ///< likewise, its COMMIT or its last statement
  // Each of these has one for each step, or is empty if the log has none.
  std::vector<LogTime> times;      ///< when it was sent
  std::vector<std::int64_t> took;  ///< microseconds of the server's work, up to the next step
  Strings comments;                ///< the /* comments */ before and after it
};

using TransactionSink = std::function<void(const SentTransaction&)>;

/// Calls `source` once, and gives `sink` the transactions in the events that it writes, if they
/// began within the filter's times. One that was retried comes once. Each begins with steps that
/// set those of its session's settings that are not shared. Its memory does not grow with the
/// history.
Overview read_transactions(const std::function<void(const EventSink&)>& source,
                           const Filter& filter, const TransactionSink& sink);

}  // namespace pgconc::history
