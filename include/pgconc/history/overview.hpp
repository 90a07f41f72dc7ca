#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "pgconc/history/event.hpp"
#include "pgconc/history/settings.hpp"
#include "pgconc/sql/form.hpp"

namespace pgconc::history {

/// For how long the application worked, and with how many sessions.
class Traffic {
 public:
  /// A statement, in the log's order.
  void add(std::uint64_t session, std::optional<LogTime> time);

  /// After each statement, whether its session was within a transaction block before, and is now.
  void follow_block(bool was_open, bool is_open);

  /// From the first statement to the last. A silence of over a minute is a break and does not
  /// count, unless such silences are the log's usual pace.
  double seconds() const;

  /// The time in which the transactions, if they came at random, would overlap as they do in the
  /// log. That is `seconds`, unless they come in bursts.
  double busy_seconds() const;

  /// The most sessions that were at work together. Within ten seconds of the log, a session is at
  /// work from its first statement to its last. That counts a pool's connections, and does not add
  /// up connections that come and go.
  std::int64_t peak_sessions() const;

  /// How many a replay needs, of a log that has this share of the transactions. A pool's size
  /// limits the overlap, but one session shows only that nobody else came at the time.
  std::int64_t clients(double share) const;

 private:
  std::optional<LogTime> latest_;
  LogTime span_ = 0;
  LogTime silent_ = 0;
  std::int64_t silences_ = 0;
  std::int64_t open_ = 0;      ///< blocks
  std::int64_t overlaps_ = 0;  ///< blocks that began while another was open
  double in_blocks_ = 0;       ///< milliseconds, summed over the open blocks
  double in_pairs_ = 0;        ///< likewise, over their ordered pairs
  LogTime window_start_ = 0;
  std::int64_t statements_ = 0;
  /// The numbers of each session's first and last statement in the window.
  std::unordered_map<std::uint64_t, std::pair<std::int64_t, std::int64_t>> window_;
  std::int64_t earlier_peak_ = 1;
};

/// A log may have been through a program that shortens lines or drops some, and that leaves no
/// mark. But the server logs only statements that it could parse, so a broken one gives it away.
/// `line` is the length of a statement's longest line.
class Damage {
 public:
  void note_statement(std::size_t line, const sql::Form& form);
  /// A broken statement that got no error, and whose lines looked whole.
  void note_broken(std::size_t line) { ++broken_[line]; }

  bool is_seen() const { return !broken_.empty(); }
  /// Whether a line of this length may have been shortened.
  bool may_be_shortened(std::size_t line) const;
  /// The broken statements that shortened lines do not explain.
  std::int64_t unexplained() const;

 private:
  std::map<std::size_t, std::int64_t> broken_;
  std::size_t longest_ = 0;
  std::uint64_t longest_form_ = 0;
  bool several_are_longest_ = false;
  bool longest_changes_every_row_ = false;
};

/// log_parameter_max_length ends a value with "...", but so may a user. The two differ in that
/// the server cuts to one length, which no whole value exceeds.
class ParameterLengths {
 public:
  void add(std::string_view value) {
    std::size_t& longest = ends_with(value, "...") ? longest_dotted_ : longest_whole_;
    longest = std::max(longest, value.size());
  }

  /// The server cuts no character in two, so the lengths differ a little.
  bool may_be_cut(std::string_view value) const {
    return longest_dotted_ > std::max<std::size_t>(longest_whole_, 3) && ends_with(value, "...") &&
           value.size() + 3 >= longest_dotted_;
  }

 private:
  std::size_t longest_whole_ = 0;
  std::size_t longest_dotted_ = 0;
};

/// What only a whole history shows.
struct Overview {
  Traffic traffic;
  Damage damage;
  ParameterLengths parameters;
  SharedSettings settings;
  std::int64_t statements = 0;
  std::int64_t chatter = 0;  ///< statements of drivers and pools, which are in no transaction
  std::int64_t retries = 0;  ///< failed tries, likewise
  std::int64_t timed = 0;    ///< messages that were logged with a duration
  std::int64_t untimed = 0;
  std::int64_t beyond_mod = 0;      ///< untimed ones that only log_statement = 'all' logs
  std::int64_t blocks = 0;          ///< BEGIN and COMMIT statements
  std::set<std::string> databases;  ///< the first few that work was done in
  /// Statements outside blocks that may have been in one batch with the one before.
  std::int64_t maybe_batched = 0;
  /// How often a session's local transaction id changed, and how often by more than 1.
  std::int64_t id_changes = 0;
  std::int64_t id_gaps = 0;
};

}  // namespace pgconc::history
