#pragma once

#include "pgconc/history/overview.hpp"

namespace pgconc::history {

/// Why a transaction cannot be replayed.
enum class Reason : std::uint8_t {
  at_edge,
  torn,
  cut,
  only_slow,
  failed,
  no_parameters,
  cut_parameters,
  copy,
  changes_schema,
  session_state,
  two_phase,
  too_long,
  not_utf8,
  unreadable,
  holds_text,  ///< these last two are for a reader of the history to find
  rare,
};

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
  std::optional<Reason> reason;
  Doubts doubts;
  bool lacks_steps = false;  ///< some of its statements could not be read
};

using TransactionSink = std::function<void(const SentTransaction&)>;

/// Calls `source` once, and gives `sink` the transactions in the events that it writes, if they
/// began within the filter's times. One that was retried comes once. Its memory does not grow with
/// the history.
Overview read_transactions(const std::function<void(const EventSink&)>& source,
                           const Filter& filter, const TransactionSink& sink);

}  // namespace pgconc::history
