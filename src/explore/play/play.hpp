#pragma once

#include "../tables/changes.hpp"
#include "inputs.hpp"
#include "known_statement.hpp"

/// What is played, and what came of it. A transaction is one pass of a script, and is known by its
/// connection's number.
namespace pgconc::explore {

inline constexpr std::size_t most_transactions = 4;

/// A script at an isolation level.
struct Member {
  std::size_t program = 0;
  std::size_t level = 0;   ///< in `plan::isolation_levels`
  bool overrides = false;  ///< a level that the script names

  auto key() const { return std::tie(program, level, overrides); }
  bool operator<(const Member& other) const { return key() < other.key(); }
  bool operator==(const Member& other) const { return key() == other.key(); }
};
using Members = std::vector<Member>;

/// Transactions with their inputs.
struct Trial {
  enum class Purpose : std::uint8_t {
    race,   ///< each connection has ids of its own, so that outcomes can be compared
    probe,  ///< the server is asked what each statement has touched
    check,  ///< ids follow the schedule's order, and the user's checks run afterwards
  };

  Members members;
  Focus focus;
  std::vector<Picks> picks;  ///< for each member
  Purpose purpose = Purpose::race;

  std::size_t size() const { return members.size(); }
};

using Order = std::vector<std::size_t>;

inline std::size_t switches_in(const Order& moves) {
  std::size_t switches = 0;
  for (std::size_t i = 1; i < moves.size(); ++i) switches += moves[i] != moves[i - 1] ? 1 : 0;
  return switches;
}

/// One more pause, within a statement. Each row that is written is a stop, and so is each query of
/// a routine.
struct InnerPause {
  std::size_t connection = 0;
  std::size_t statement = 0;  ///< its number
  int stop = 1;               ///< counted from that statement's start
};

/// Who moves when. A move is one statement, with any before it that only begin its transaction.
struct Schedule {
  Order moves;  ///< those of a transaction that is blocked, or has ended, are passed over
  /// After `moves`, the first of these that can move does. The others never start.
  Order priority;
  /// Those that send their BEGIN before any move, which fixes their now().
  Order early;
  std::optional<InnerPause> inside;
  /// For a free run: after `moves` all run at once, and the first in `priority` starts this much
  /// earlier. What comes of that depends on timing.
  std::optional<Duration> head_start;
};

enum class Deadlocks : std::uint8_t {
  left_to_server,
  cancelled,  ///< at once, which fails the statement that closed the cycle
};

/// Stands for the SQLSTATE of an error that the script itself raised.
inline constexpr std::string_view script_error = "script";

/// The number of rows in a command tag such as "INSERT 0 2".
inline std::optional<std::int64_t> rows_in(std::string_view tag) {
  return to_integer(tag.substr(tag.rfind(' ') + 1));
}

struct Step {
  std::size_t connection = 0;
  /// Null for what pgconc sends for a script: BEGIN, SET CONSTRAINTS, COMMIT or ROLLBACK.
  const KnownStatement* statement = nullptr;
  std::size_t number = 0;  ///< of `statement`
  std::string sql;
  std::optional<Values> values;  ///< none in the simple protocol
  db::Rows rows;                 ///< as they are compared
  /// Of a large result, for which `rows` has a digest: its first rows and its last, cut short.
  std::vector<Values> excerpt;
  std::int64_t row_count = 0;
  std::set<std::size_t> text_columns;  ///< whose types are not among `Catalog::plain_types`
  Strings tags;
  std::string sqlstate;  ///< empty unless it failed
  std::string error;
  bool is_raised = false;  ///< as in `Answer`
  std::optional<std::size_t> blocked_by;
  std::size_t resumed_after = 0;  ///< the number of steps that had been sent when its wait ended
  bool is_kept = false;           ///< its transaction committed
  bool is_paused_inside = false;
  bool is_cut_short = false;  ///< some of its rows, or of a long value, may be missing
  /// What a request reads shows only in its answer, and in what it writes.
  bool is_compared = true;
  std::string source;  ///< the place in the application, if a comment of the SQL names it

  bool begins_transaction() const {
    return statement != nullptr ? statement->has_role(sql::Role::begin) : sql == "BEGIN";
  }
  bool ends_transaction() const {
    return statement != nullptr ? ends_block(statement->role())
                                : sql == "COMMIT" || sql == "ROLLBACK";
  }
};

struct Ending {
  enum class Kind : std::uint8_t {
    absent,
    committed,
    rolled_back,  ///< as the script intended
    aborted,      ///< by a serialization failure or a deadlock
    failed,
  };

  Kind kind = Kind::absent;
  std::size_t step = 0;  ///< at which it failed
  std::size_t moves = 0;
  int transactions = 0;  ///< that it committed; a script without BEGIN may have many
  bool wrote = false;    ///< in those
  int draws = 0;
  bool has_retried = false;
  int status = 0;      ///< of a request
  std::string answer;  ///< that status, and where it redirects to
};

struct Play {
  std::vector<Step> steps;
  std::vector<Ending> endings;  ///< for each member
  Schedule schedule;            ///< as it was asked for
  Order moves;
  Order first_steps;           ///< of each move
  std::vector<Order> choices;  ///< for each move, those that could have made it
  /// The moves up to the last statement that may have passed over another's locks.
  std::size_t moves_until_skip = 0;
  std::vector<std::size_t> deadlock;  ///< the steps that waited for one another, the victim's first
  Changes changes;
  std::string failed_check;  ///< its name
  std::string check_detail;
  std::set<std::int64_t> lows;  ///< of the ranges that were drawn from
  /// Of a probe: what the server saw each statement touch, by its number.
  std::map<std::size_t, Footprint> probed;
  /// Of a probe: the parameters whose types are among `Catalog::plain_types`, by their SQL.
  std::set<std::pair<std::string, std::size_t>> plain_parameters;

  /// Those on which its transactions meet, if the player knows that.
  std::optional<Tables> contested;
  std::string start;  ///< how its first rows were put together, if they never existed so

  /// Those that committed, or whose writes did, in the order in which they ended.
  Order survivors() const;
  std::size_t rough_bytes() const;
  bool has_abort() const {
    return any_of(endings, [](const Ending& each) { return each.kind == Ending::Kind::aborted; });
  }
  /// The schedule that makes the same moves again.
  Schedule replay() const;
};

}  // namespace pgconc::explore
